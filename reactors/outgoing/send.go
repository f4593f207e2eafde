package outgoing

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/text"
	"github.com/interlock-mq/interlock/domain/webhook"
	"github.com/interlock-mq/interlock/scm/egress"
)

// maxAnswerBytes bounds what is read of an answer's headers, and of its body.
const maxAnswerBytes = 64 << 10

// newTransport reaches a private address only if both the server's flags and the tenant's loans allow it. It takes no
// proxy from the environment, since a proxy would connect in its place.
func newTransport(allowed []netip.Prefix, tenant access.Tenant) *http.Transport {
	dial := egress.DialFor(tenant, func(target netip.Addr) error {
		if !access.MayReach(target, allowed) {
			return fault.New(fault.PermissionDenied, "%s is not a public address; to allow it, start the server with --allow-webhook-network %[1]s", target)
		}
		return nil
	})
	return &http.Transport{
		DialContext: dial, DisableCompression: true, MaxResponseHeaderBytes: maxAnswerBytes,
		TLSHandshakeTimeout: time.Minute, IdleConnTimeout: 30 * time.Second,
	}
}

// send makes one attempt. It also returns the pause that the receiver asked for.
func (c *Courier) send(ctx context.Context, s webhook.Subscription, e webhook.Envelope) (delivery webhook.Delivery, asked time.Duration) {
	delivery = webhook.Delivery{EventID: e.ID, Event: e.Event, Position: e.Position, At: time.Now()}
	request, err := c.sign(ctx, s, e)
	if err == nil {
		delivery.Status, asked, err = c.post(s.Tenant, request)
	}
	delivery.DurationMillis = int(time.Since(delivery.At).Milliseconds())
	switch status := strings.TrimSpace(fmt.Sprint(delivery.Status, " ", http.StatusText(delivery.Status))); {
	case err != nil:
		delivery.Failure = c.describe(err)
	case delivery.Status/100 == 3:
		delivery.Failure = "the receiver answered " + status + ", and redirects are not followed"
	case delivery.Status/100 != 2:
		delivery.Failure = "the receiver answered " + status
	}
	return delivery, asked
}

func (c *Courier) sign(ctx context.Context, s webhook.Subscription, e webhook.Envelope) (*http.Request, error) {
	url, secrets, err := c.Commands.OutgoingEndpoint(ctx, s)
	if err != nil {
		return nil, err
	}
	body, err := s.Format.Body(e, c.PublicURL)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	now, signatures := time.Now(), make([]string, len(secrets))
	for i, secret := range secrets {
		signer, err := standardwebhooks.NewWebhook(secret)
		if err == nil {
			signatures[i], err = signer.Sign(e.ID, now, body)
		}
		if err != nil {
			return nil, err
		}
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "Interlock")
	request.Header.Set(standardwebhooks.HeaderWebhookID, e.ID)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, strings.Join(signatures, " "))
	if user := request.URL.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	return request, nil
}

// post uses the bare transport, which follows no redirect.
func (c *Courier) post(tenant string, request *http.Request) (status int, asked time.Duration, err error) {
	ctx, cancel := context.WithTimeout(request.Context(), c.Timeout)
	defer cancel()
	response, err := c.transports.For(tenant).RoundTrip(request.WithContext(ctx))
	if err != nil {
		return 0, 0, err
	}
	// The body is read only so that the connection can be used again. It is not kept, since it may repeat the URL.
	_, _ = io.CopyN(io.Discard, response.Body, maxAnswerBytes)
	_ = response.Body.Close()
	if seconds, err := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 31); err == nil {
		asked = time.Duration(seconds) * time.Second
	} else if at, err := http.ParseTime(response.Header.Get("Retry-After")); err == nil {
		asked = time.Until(at)
	}
	return response.StatusCode, asked, nil
}

// describe passes on only the errors that cannot hold more of the URL than its host.
func (c *Courier) describe(err error) string {
	if ours, is := errors.AsType[*fault.Error](err); is {
		return ours.Message
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return "there was no answer within " + c.Timeout.String()
	}
	if network, is := errors.AsType[*net.OpError](err); is {
		return text.Clip(network.Error(), 300)
	}
	if certificate, is := errors.AsType[*tls.CertificateVerificationError](err); is {
		return text.Clip(certificate.Error(), 300)
	}
	return "the receiver hung up, or its answer was not valid for the URL's scheme"
}

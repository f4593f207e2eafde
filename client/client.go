// Package client calls Interlock's GraphQL API.
//
// Results and inputs are generated from the schema: they have its field names, and encode to its JSON. A field that
// the schema lets be null is a pointer. Later releases add fields and enum values, so name the fields in a struct
// literal, and give a switch a default.
//
// Every error is an [*Error]. A thing that does not exist is [CodeNotFound], never a nil result.
//
// A mutation gets a random idempotency key unless its input has one. When the connection breaks before an answer
// arrives, the request is sent again with the same key for a few seconds, so that it takes effect once.
// [Client.CreateToken] is never sent again. A request that is over its token's rate limit waits for its turn, if that
// comes within two seconds.
//
// Lists are iterators that fetch pages as they are needed. See [Collect]. [Client.Events] and [Client.Trains] are
// iterators too, which wait for what happens next and reconnect by themselves.
package client

import (
	"crypto/rand"
	"crypto/tls"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"
)

//go:generate go run ../internal/clientgen genqlient.yaml

const (
	dialTimeout    = 5 * time.Second
	requestTimeout = 30 * time.Second
	// gitTimeout is for requests that make the server talk to a remote, which may mean cloning it.
	gitTimeout = 15 * time.Minute
)

// Client calls one server with one token. It is safe for concurrent use.
type Client struct {
	url   string
	token string
	http  *http.Client
}

// An Option configures a Client.
type Option func(*Client)

// WithTLS sets how the server's certificate is judged, such as by a private authority in RootCAs. Nil changes nothing.
func WithTLS(config *tls.Config) Option {
	return func(c *Client) {
		if config != nil {
			transport := sharedTransport.Clone()
			transport.TLSClientConfig, c.http.Transport = config.Clone(), transport
		}
	}
}

// WithTransport sends requests through transport.
func WithTransport(transport http.RoundTripper) Option {
	return func(c *Client) { c.http.Transport = transport }
}

// New returns a client of the server at serverURL, such as http://127.0.0.1:7420. It does not connect.
func New(serverURL, token string, options ...Option) (*Client, error) {
	parsed, err := url.Parse(strings.TrimSpace(serverURL))
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" ||
		parsed.User != nil || parsed.RawQuery != "" || parsed.Fragment != "" {
		// The URL is not repeated, since it may hold a password.
		return nil, &Error{
			Code:    CodeInvalidArgument,
			Message: "the server's URL must start with http:// or https://, and have no user, query or fragment",
			Hint:    "write it like http://127.0.0.1:7420",
		}
	}
	token = strings.TrimSpace(token)
	if strings.ContainsFunc(token, unicode.IsControl) {
		return nil, &Error{Code: CodeInvalidArgument, Message: "the token holds a line break or a control character"}
	}
	c := &Client{
		url:   strings.TrimSuffix(strings.TrimRight(parsed.String(), "/"), graphqlPath),
		token: token,
		http: &http.Client{
			Transport: sharedTransport,
			// Following a redirect would take the token to a server that nobody named.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
	for _, option := range options {
		option(c)
	}
	return c, nil
}

// URL is the server's URL, without a trailing slash or /graphql.
func (c *Client) URL() string { return c.url }

var sharedTransport = &http.Transport{
	Proxy:               http.ProxyFromEnvironment,
	DialContext:         (&net.Dialer{Timeout: dialTimeout}).DialContext,
	TLSHandshakeTimeout: 2 * dialTimeout,
	IdleConnTimeout:     requestTimeout,
	ForceAttemptHTTP2:   true,
}

func keyOrRandom(key *string) *string {
	if key == nil {
		return new(rand.Text())
	}
	return key
}

func nullIfZero[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

package browser_test

import (
	"net/http"
	"net/http/httptest"
	"net/netip"
	"sync/atomic"
	"testing"
)

func TestAWebhookFromCreationToDeletion(t *testing.T) {
	s := newSite(t)
	var mended atomic.Bool
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if !mended.Load() {
			w.WriteHeader(http.StatusBadGateway)
		}
	}))
	t.Cleanup(receiver.Close)
	s.stop()
	s.config.WebhookNetworks = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}
	s.start()

	s.signIn("/outgoing-webhooks", s.token)
	s.Sees("#webhooks", "There are none yet")
	s.Click(".page-head button")
	s.Fill("dialog [name=name]", "deploys")
	s.Fill("dialog [name=url]", receiver.URL)
	s.Fill("dialog [name=on]", "queue.created, item")
	s.Click("dialog [type=submit]")
	s.Sees("#secret", "whsec_")
	s.createSerialQueue(outsideCI)
	s.Sees("#standing", "Failing")
	s.Sees("#deliveries", "queue.created", "502 Bad Gateway")

	mended.Store(true)
	s.begin("Ping deploys")
	s.confirm("webhook.ping was accepted.")
	s.Sees("#standing", "Active")
	s.begin("Redeliver queue.created")
	s.confirm("queue.created was accepted.")
	s.begin("Edit deploys")
	s.Fill("dialog [name=paths]", "docs/{a,b}, api")
	s.confirm("deploys is changed.")
	s.Sees("#settings", "docs/{a,b}, api")
	s.FitsAPhone()
	s.begin("Delete deploys")
	s.Click("dialog [type=submit]")
	s.Sees("#webhooks", "There are none yet")
}

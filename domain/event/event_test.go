package event_test

import (
	"regexp"
	"slices"
	"testing"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repository"
	"github.com/interlock-mq/interlock/domain/reservation"
	"github.com/interlock-mq/interlock/domain/webhook"
)

func TestDecode(t *testing.T) {
	got, err := access.Events.Decode("token.revoked", event.SchemaVersion, []byte(`{"name":"ci"}`))
	if err != nil || got != (access.TokenRevoked{Name: "ci"}) {
		t.Errorf("got %#v, %v", got, err)
	}
	for _, stored := range []struct {
		name    string
		version int
		data    string
	}{
		{"token.renamed", event.SchemaVersion, `{}`},
		{"token.revoked", event.SchemaVersion + 1, `{}`},
		{"token.revoked", event.SchemaVersion, `{"name":1}`},
	} {
		if got, err := access.Events.Decode(stored.name, stored.version, []byte(stored.data)); err == nil {
			t.Errorf("%v was read as %#v", stored, got)
		}
	}
}

func TestTwoEventsCannotShareAName(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("the catalog was accepted")
		}
	}()
	event.NewCatalog(access.TokenCreated{}, access.TokenCreated{})
}

func TestEveryNameIsANounAndAPastAction(t *testing.T) {
	form, seen := regexp.MustCompile(`^[a-z]+(_[a-z]+)?\.([a-z_]+ed|built|held|frozen|reset|overridden|access_lost)$`), map[string]bool{}
	for _, name := range slices.Concat(queue.Events.Names(), repository.Events.Names(), access.Events.Names(), reservation.Events.Names(), webhook.Events.Names()) {
		if !form.MatchString(name) || seen[name] {
			t.Errorf("%s is of another form, or used twice", name)
		}
		seen[name] = true
	}
}

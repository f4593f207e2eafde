package work_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/interlock-mq/interlock/domain/work"
)

func TestLanesAreStrictAndTenantsTakeTurnsWithinOne(t *testing.T) {
	var waiting []work.Request
	for minute, written := range []struct {
		name    string
		urgency work.Urgency
	}{
		{"a-other", work.ForOther}, {"b-ready", work.ForReadyProposal}, {"a-post-merge", work.ForPostMerge}, {"a-old", work.ForCandidate},
		{"a-new", work.ForCandidate}, {"b-old", work.ForCandidate}, {"a-hotfix", work.ForHotfix}, {"b-new", work.ForCandidate},
	} {
		waiting = append(waiting, work.Request{Tenant: written.name[:1], Check: written.name, Urgency: written.urgency, Since: time.Unix(int64(60*minute), 0)})
	}
	var turns work.Turns
	var taken []string
	for len(waiting) > 0 {
		slices.SortFunc(waiting, turns.Compare)
		turns.Served(waiting[0].Tenant)
		taken, waiting = append(taken, waiting[0].Check), waiting[1:]
	}
	if got, want := strings.Join(taken, " "), "a-hotfix b-old a-old b-new a-new a-post-merge b-ready a-other"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

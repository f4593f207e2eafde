package replica_test

import (
	"fmt"
	"testing"

	"github.com/interlock-mq/interlock/domain/replica"
)

func TestDutiesSpreadAndOnlyThoseOfALeaverMove(t *testing.T) {
	var all replica.Members
	for _, name := range []string{"a", "b", "c"} {
		all = append(all, replica.Member{Identity: replica.Identity{ID: name + "-1", Instance: name}})
	}
	shares := map[string]int{}
	for n := range 900 {
		duty := fmt.Sprint("queue-", n)
		before, after := all.Choose(duty), all[:2].Choose(duty)
		if shares[before]++; before != "c-1" && after != before {
			t.Errorf("%s moved from %s to %s when c left", duty, before, after)
		}
	}
	for _, member := range all {
		if share := shares[member.ID]; share < 250 || share > 350 {
			t.Errorf("%s has %d of 900 duties", member.ID, share)
		}
	}
	if chosen := replica.Members(nil).Choose("any"); chosen != "" {
		t.Errorf("with no replica, %q was chosen", chosen)
	}
}

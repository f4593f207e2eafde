package webhook

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
)

// Wants reports whether an event is for the subscription, paths aside. One for Slack that names no events takes
// those that need a person's attention.
func (s Subscription) Wants(e Envelope) bool {
	if e.ID == s.Skip || s.Queue != "" && s.Queue != e.QueueName() {
		return false
	}
	if s.Format == Slack && len(s.On) == 0 {
		_, notable := noticeOf(e)
		return notable
	}
	return event.Matches(e.Event, s.On)
}

// IsRouted reports whether it takes only the changes to some paths.
func (s Subscription) IsRouted() bool { return len(s.Paths)+len(s.Owners) > 0 }

// Covers reports whether any of some changed paths is the subscription's, by a pattern or by an owner.
func (s Subscription) Covers(changed []string, codeOwners forge.CodeOwners) bool {
	if slices.ContainsFunc(changed, func(path string) bool { return policy.Covers(s.Paths, path) }) {
		return true
	}
	for _, claim := range codeOwners.Claims(changed) {
		for _, owner := range s.Owners {
			if slices.ContainsFunc(claim.Owners, func(named string) bool { return strings.EqualFold(named, strings.TrimPrefix(owner, "@")) }) {
				return true
			}
		}
	}
	return false
}

// Concern is the changes that an event is about: some items, or else a move of the target.
type Concern struct {
	Items    []queue.ItemID
	From, To repo.CommitID
}

// ConcernOf reports false for an event that names no change, such as a freeze. That is everybody's business.
func ConcernOf(e Envelope) (concern Concern, found bool) {
	if bypass, is := decode(e).(queue.TargetBypassed); is {
		return Concern{From: bypass.From, To: bypass.To}, true
	}
	// Every payload spells these alike, so a new event is routed without being listed here.
	var named struct {
		Item    queue.ItemID   `json:"item"`
		Items   []queue.ItemID `json:"items"`
		Steps   []queue.Step   `json:"steps"`
		Culprit queue.Subject  `json:"culprit"`
		// Inherited steps are those of the candidate beneath, which had an event of its own.
		Inherited int `json:"inherited"`
	}
	if e.Queue == nil || json.Unmarshal(e.Payload, &named) != nil {
		return Concern{}, false
	}
	items := slices.Concat(named.Items, []queue.ItemID{named.Item, named.Culprit.Item})
	for _, step := range named.Steps[min(named.Inherited, len(named.Steps)):] {
		items = append(items, step.Item)
	}
	items = slices.DeleteFunc(items, func(id queue.ItemID) bool { return id == "" })
	return Concern{Items: items}, len(items) > 0
}

// decode returns nil for an event that is not a queue's.
func decode(e Envelope) event.Payload {
	payload, _ := queue.Events.Decode(e.Event, event.SchemaVersion, e.Payload)
	return payload
}

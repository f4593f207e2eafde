package queue_test

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
)

// words joins the values that are not empty.
func words(values ...any) string {
	var written []string
	for _, value := range values {
		if word := fmt.Sprint(value); word != "" {
			written = append(written, word)
		}
	}
	return strings.Join(written, " ")
}

func pair(key string, value any) string {
	if written := fmt.Sprint(value); written != "" && written != "[]" && written != "false" {
		return key + "=" + written
	}
	return ""
}

func dependencies(list []queue.Dependency) string {
	var written []any
	for _, dependency := range list {
		written = append(written, pair(map[bool]string{true: "on", false: "after"}[dependency.Stacked], dependency.Item))
	}
	return words(written...)
}

// describe writes an event on one line. Candidates are named C1, C2 and so on, and their commits t1, t2.
func (w *world) describe(payload event.Payload) string {
	name := payload.EventName()
	switch e := payload.(type) {
	case queue.ItemAdmitted:
		return words(name, e.Item, e.Revision, describeEntry(e.Entry))
	case queue.ItemRequeued:
		return words(name, e.Item, e.Revision, describeEntry(e.Entry))
	case queue.DependenciesChanged:
		return words(name, e.Item, dependencies(e.Dependencies))
	case queue.ItemWasCompleted:
		return words(name, e.Item, pair("landed", e.LandedCommit), pair("tested", e.TestedCommit))
	case queue.CandidateBuilt:
		w.label(string(e.ID), "C")
		w.label(string(e.Commit), "t")
		sum := fmt.Sprint(e.Commit, " = ", cmp.Or(string(e.Parent), string(e.Base)))
		for _, step := range e.Steps[e.Inherited:] {
			w.label(string(step.Commit), "t")
			sum += " + " + string(step.Revision)
		}
		return words(name, e.ID, pair("attempt", e.Attempt), sum, pair("checks", e.Checks), pair("sampled", e.Sampled), strings.TrimPrefix(string(e.Purpose), "TRAIN"))
	case queue.CheckRetried:
		return words(name, e.Check, e.Cause, pair("attempt", e.NextAttempt), e.Branch)
	case queue.FreezeWindowOpened:
		return words(name, e.Name, pair("until", e.Until.Format(time.DateTime)), pair("hotfixes", e.AllowHotfixes))
	case queue.CandidatePublished:
		return words(name, e.Branch, pair("permit", strings.TrimPrefix(e.Permit, "refs/interlock/permits/q/")))
	case queue.SubmissionWasPrepared:
		return words(name, e.ID, e.Expected, "->", e.Commit, pair("proofs", len(e.Evidence)))
	case queue.TargetBypassed:
		return words(name, e.From, "->", e.To, pair("rewritten", e.Rewritten))
	case queue.BreakGlassInvoked:
		return words(name, e.Item, e.Revision, "on", e.Target, e.Reason) + ": " + queue.DescribeMissing(e.Missing)
	case queue.OwnerChanged:
		return words(name, e.Replica, e.Site, pair("epoch", e.Epoch), pair("lapsed", e.Lapsed))
	case queue.AuthorityChanged:
		return words(name, e.From, "->", e.Site)
	case queue.Created:
		return words(name, e.Name)
	}
	if described := cmp.Or(w.describePostMerge(payload), w.describeProposal(payload)); described != "" {
		return name + " " + described
	}
	parts := []any{name}
	for _, key := range strings.Fields("Item Behind Refunded Candidates Attempts Incident Kind Submission Push Version Check Job Lease Status Priority By Credential Reason Resolution") {
		if field := reflect.ValueOf(payload).FieldByName(key); field.IsValid() && field.CanInt() {
			parts = append(parts, pair(strings.ToLower(key), field))
		} else if field.IsValid() && !field.IsZero() {
			parts = append(parts, field)
		}
	}
	if detail := reflect.ValueOf(payload).FieldByName("Detail"); detail.IsValid() && detail.Len() > 0 {
		return words(parts...) + ": " + detail.String()
	}
	return words(parts...)
}

func describeEntry(entry queue.Entry) string {
	return words(strings.TrimPrefix(string(entry.Priority), string(queue.Normal)), pair("risk", strings.TrimPrefix(string(entry.Risk), "NORMAL")), entry.Strategy, dependencies(entry.Dependencies))
}

// performQuestion prints what a user would be shown.
func (w *world) performQuestion(l line) bool {
	runners := 1
	if n := l.number("runners"); n != nil {
		runners = *n
	}
	switch l.verb {
	case "show":
		w.show(runners)
	case "explain":
		explanation := w.state.Explain(w.items[l.word(0)], w.state.Forecast().Of(w.itemID(l.word(0))), runners)
		w.say("%s", explanation.Summary)
		for _, detail := range explanation.Details {
			w.say("  %s", detail)
		}
		for _, cause := range explanation.WaitsFor {
			w.say("  waits for: %s", cause)
		}
		if explanation.Advice != "" {
			w.say("  advice: %s", explanation.Advice)
		}
	case "simulate":
		w.simulate(l)
	default:
		return false
	}
	return true
}

func (w *world) show(runners int) {
	summary, history := w.state.Summary(), w.remote.firstParents(w.remote.head())
	slices.Reverse(history)
	w.say("%s", words(summary.Operation.State, summary.Health(runners), pair("at-rest", summary.AtRest), pair(target, history)))
	positions := w.state.Positions()
	for _, name := range slices.Sorted(maps.Keys(w.items)) {
		item, extra := w.items[name], ""
		if position, inLine := positions[item.ID]; inLine {
			extra = pair("position", position)
		}
		if candidate := w.state.Candidate(item.Candidate); candidate != nil {
			extra = words(extra, candidate.Mergeability())
		}
		if item.Failures+item.Requeues > 0 {
			extra = words(extra, pair("failures", item.Failures), pair("requeues", item.Requeues))
		}
		w.say("  %s", words(item.ID, item.State, item.Reason, extra, pair("retired", item.Closed && item.State.IsSetAside())))
	}
}

var hashPattern = regexp.MustCompile(`\b[0-9a-f]{7,40}\b`)

// output returns what was said since it was last called, with names in place of hashes.
func (w *world) output() string {
	defer w.out.Reset()
	return hashPattern.ReplaceAllStringFunc(w.out.String(), func(prefix string) string {
		for hash, label := range w.labels {
			if strings.HasPrefix(hash, prefix) {
				return label
			}
		}
		return prefix
	})
}

func (w *world) hashOf(label string) string {
	for hash, known := range w.labels {
		if known == label {
			return hash
		}
	}
	return ""
}

func (w *world) simulate(l line) {
	var changes []repo.Change
	for _, branch := range l.words {
		changes = append(changes, w.change(branch))
	}
	simulation, err := w.state.Simulate(w.remote.head(), changes, enum[repo.Strategy](l.options["strategy"]), w.now,
		func(recipe repo.Recipe) (repo.Build, error) { return w.remote.build(recipe), nil })
	if err != nil {
		w.sayError(err)
		return
	}
	for _, step := range simulation.Steps {
		if step.Commit != "" {
			w.label(string(step.Commit), "t")
		}
		w.say("%s", words(step.Change, step.Strategy, step.Commit, step.Reason, step.Detail))
	}
	w.say("%s", words(pair("paths", simulation.Paths), pair("checks", simulation.Checks)))
}

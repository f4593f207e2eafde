package queue_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/interlock-mq/interlock/domain/enablement"
	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
)

// capture is what a change of enablement has read, before it is decided.
type capture struct {
	queue.Capture
	version int
}

func (w *world) capture() capture {
	head, green := w.remote.head(), w.state.PostMerge.LastGreen
	lost := func(commit repo.CommitID) bool { return commit != "" && !w.remote.contains(head, commit) }
	return capture{version: w.state.Enablement.Version, Capture: queue.Capture{
		Observation: queue.Observation{Known: w.state.Head, Head: head, Rewritten: lost(w.state.Head)},
		At:          w.now, Parent: cmp.Or(w.remote.commits[head].parents...), Merge: len(w.remote.commits[head].parents) > 1,
		BoundaryLost: lost(w.state.Enablement.Boundary), Green: green, GreenLost: lost(green),
	}}
}

// performEnablement is what people ask of post-merge validation. With the word "late", a change uses an earlier capture.
func (w *world) performEnablement(l line) bool {
	actor, reason := cmp.Or(l.options["as"], "ops"), l.options["reason"]
	read := func() capture {
		if l.word(0) == "late" && w.captured != nil {
			return *w.captured
		}
		return w.capture()
	}
	switch l.verb {
	case "capture":
		w.captured = new(w.capture())
	case "enable", "disable":
		c := read()
		request := queue.EnablementRequest{State: enum[enablement.State](cmp.Or(l.options["state"], l.verb+"d")), Reason: reason, Version: c.version}
		w.decide(actor, queue.ChangeEnablement{EnablementRequest: request, Capture: c.Capture})
	case "restart":
		c := read()
		w.decide(actor, queue.RestartLineage{Reason: reason, Version: c.version, Capture: c.Capture})
	case "rerun":
		if commit := cmp.Or(w.remote.branches[l.word(0)], repo.CommitID(w.hashOf(l.word(0)))); commit != "" {
			w.decide("dev", queue.Rerun{Commit: commit})
		}
	case "cancel":
		w.decide("dev", queue.CancelValidation{Attempt: *cmp.Or(l.number("run"), &w.state.AttemptCount), Reason: reason})
	case "status":
		current, summary := w.state.Enablement, w.state.Summary()
		w.say("%s", words(current.State, pair("version", current.Version), pair("from", current.Boundary), pair("at", current.ChangedAt.Sub(epoch).Truncate(1e9)),
			pair("last-green", summary.PostMerge.LastGreen), pair("verified", w.remote.branches["verified"])))
		for _, notice := range summary.Notices(1) {
			w.say("  %s", notice)
		}
	default:
		return false
	}
	return true
}

// performValidation is what the server, runners and outside CI do for post-merge validation.
func (w *world) performValidation(l line) bool {
	switch l.verb {
	case "start":
		w.startValidation(l.word(0) == "missing")
		if running, due := w.state.NextValidationBranch(); due {
			w.react(queue.RecordValidationBranch{Attempt: running.Attempt, Refusal: l.options["refusal"]})
		}
	case "judge":
		w.judge(l.word(0))
	case "tell":
		w.tell(l)
	case "bisect":
		w.bisect()
	case "advance":
		w.advance(l.options["refusal"])
	case "validate":
		for events := -1; events != len(w.log); {
			if events = len(w.log); events > 5000 {
				w.t.Fatalf("validation does not come to rest:\n%s", encode(w.t, w.state.PostMerge))
			}
			for _, step := range []string{"start", "judge", "bisect", "advance"} {
				w.do(step)
			}
		}
	default:
		return false
	}
	return true
}

func (w *world) startValidation(missing bool) {
	next, greens, due := w.state.NextValidation()
	switch {
	case !due:
	case missing:
		w.react(queue.StartValidation{Attempt: next.Attempt, Missing: "the remote no longer has the commit"})
	default:
		ancestors := slices.DeleteFunc(greens, func(green repo.CommitID) bool { return !w.remote.contains(next.Commit, green) })
		w.react(queue.StartValidation{Attempt: next.Attempt, Tree: w.remote.tree(next.Commit), Base: cmp.Or(ancestors...)})
	}
}

// judge ends the running validation's checks. Without a verdict, a commit passes unless it has a file named
// "regression" and none named "cure".
func (w *world) judge(verdict string) {
	if len(w.state.PostMerge.Open) == 0 {
		return
	}
	running := w.state.PostMerge.Open[0]
	if content := w.remote.commits[running.Commit].files; verdict == "" && content["regression"] != "" && content["cure"] == "" {
		verdict = "failed"
	}
	verdict = cmp.Or(verdict, "passed")
	for _, evidence := range running.Evidence {
		switch {
		case !evidence.Status.IsOpen():
		case evidence.Definition.External:
			w.do("tell " + verdict + " check=" + evidence.Check)
		case evidence.Status == queue.CheckRunning:
			w.do("finish " + verdict + " lease=" + evidence.Lease)
		default:
			if trial, _, _ := w.state.NextClaim(); len(trial.Steps) > 0 {
				w.do("test")
			}
			if _, _, due := w.state.NextClaim(); due {
				w.do("claim")
				w.do("finish " + verdict)
			}
		}
	}
}

// tell is outside CI's report on the latest validation to start, or on the one that run= names.
func (w *world) tell(l line) {
	run := w.audit.post.runs[*cmp.Or(l.number("run"), &w.audit.post.latest)]
	if run == nil {
		return
	}
	report := queue.Report{Commit: string(run.Commit), Branch: run.Branch, Check: cmp.Or(l.options["check"], "soak"), Status: enum[queue.CheckStatus](l.word(0))}
	if l.options["ref"] == "none" {
		report.Branch = ""
	}
	if _, ok := w.decide(cmp.Or(l.options["as"], "ci"), report); ok {
		w.audit.result(run.Attempt, report.Check, "", report.Status)
	}
}

func (w *world) bisect() {
	breakage, due := w.state.NextBisection()
	if !due {
		return
	}
	beneath := w.remote.firstParents(breakage.Bad)[1:]
	good := slices.Index(beneath, breakage.Good)
	between := beneath[:max(good, 0)]
	slices.Reverse(between)
	// Only commits that a rebase made have no name yet.
	for _, commit := range between {
		w.label(string(commit), "r")
	}
	w.react(queue.Bisect{Good: breakage.Good, Bad: breakage.Bad, Between: between, Unreached: good < 0})
}

// advance moves the verified branch.
func (w *world) advance(refusal string) {
	move, due := w.state.NextVerifiedMove()
	if !due {
		return
	}
	if from := w.remote.branches[move.Branch]; from != "" && from != move.Ours && !w.remote.contains(move.To, from) {
		refusal = "someone else moved it"
	}
	if refusal == "" {
		w.remote.branches[move.Branch] = move.To
	}
	w.react(queue.RecordVerifiedMove{Move: move, Refusal: refusal})
}

// describePostMerge writes an event without its name, and nothing for one of another kind. Validations go by #attempt.
func (w *world) describePostMerge(payload event.Payload) string {
	run := func(of queue.ValidationOf, detail string, more ...any) string {
		return strings.TrimSuffix(words(fmt.Sprint("#", of.Attempt), of.Commit, words(more...))+": "+detail, ": ")
	}
	switch e := payload.(type) {
	case queue.EnablementChanged:
		return words(pair("version", e.Version), e.State, pair("from", e.Boundary), pair("last-covered", e.LastCovered), pair("overtaken", e.Overtaken))
	case queue.LineageStarted:
		return words(pair("version", e.Version), e.State, pair("from", e.Boundary))
	case queue.ValidationRequested:
		return run(e.ValidationOf, "", e.Purpose)
	case queue.ValidationWasSuperseded:
		return run(e.ValidationOf, "", pair("by", e.By))
	case queue.ValidationStarted:
		return run(e.ValidationOf, "", pair("base", e.Base), pair("checks", e.Checks), pair("reused", e.Reused))
	case queue.ValidationPublished:
		return run(e.ValidationOf, "", e.Branch)
	case queue.ValidationFinished:
		return run(e.ValidationOf, e.Detail, e.State)
	case queue.ValidationWasCancelled:
		return run(e.ValidationOf, e.Detail)
	case queue.LastGreenMoved:
		return words(e.From, "->", e.To)
	case queue.LastGreenReset:
		return words(e.From)
	case queue.VerifiedBranchMoved:
		return words(e.Branch, "->", e.To, pair("refusal", e.Refusal))
	case queue.BreakageOpened:
		return words(e.Commit, pair("last-green", e.LastGreen))
	case queue.BreakageBisected:
		return words(e.State, pair("good", e.Good), pair("bad", e.Bad), pair("culprit", e.Culprit.Item)) + ": " + e.Detail
	case queue.BreakageClosed:
		return pair("fixed-by", e.FixedBy)
	}
	return ""
}

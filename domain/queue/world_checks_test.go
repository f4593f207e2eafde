package queue_test

import (
	"cmp"
	"fmt"
	"time"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/work"
)

// performCheck is what runners, outside CI and the clock do. Leases are named L1, L2 and so on.
func (w *world) performCheck(l line) bool {
	lease, runner := cmp.Or(l.options["lease"], w.latest("L")), cmp.Or(l.options["as"], "runner")
	switch l.verb {
	case "claim":
		if l.options["lease"] == "" {
			lease = w.next("L")
		}
		if events, _ := w.decide(runner, queue.ClaimCheck{Lease: lease}); len(events) > 0 {
			job, _ := w.state.Job(lease)
			w.claims[lease] = queue.Run{Proposal: job.Proposal, Attempt: job.Attempt, Check: job.Check}
		}
	case "finish":
		result := work.Result{Verdict: enum[work.Verdict](l.word(0)), Detail: l.options["detail"]}
		if _, ok := w.decide(runner, queue.FinishCheck{Lease: lease, Result: result}); ok && w.claims[lease].Proposal == "" {
			w.audit.result(w.claims[lease].Attempt, w.claims[lease].Check, "", queue.CheckStatus(result.Verdict))
		}
	case "abandon":
		w.decide(access.SystemActor, queue.AbandonCheck{Lease: lease, Detail: "its lease lapsed"})
	case "report":
		w.report(l)
	case "test":
		w.test(l)
	case "outage":
		w.outage = l.word(0) != "over"
	case "wait":
		pause, err := time.ParseDuration(l.word(0))
		if err != nil {
			w.t.Fatalf("%v", err)
		}
		w.now = w.now.Add(pause)
		if due, timed := w.state.NextDeadline(w.now, w.listening); timed && !due.After(w.now) {
			w.decide(access.SystemActor, queue.Expire{Listening: w.listening})
		}
	default:
		return false
	}
	return true
}

// report comes from a run that was started for an attempt, the latest unless run= names another. It names that
// attempt's branch unless ref=none. With commit= the run was started for a branch of someone's own.
func (w *world) report(l line) {
	attempt := *cmp.Or(l.number("run"), &w.audit.latest)
	if l.options["run"] == "previous" {
		attempt--
	}
	built := w.audit.attempts[attempt]
	report := queue.Report{
		Commit: string(built.Commit), Branch: built.Branch, Check: cmp.Or(l.options["check"], "ci"),
		Status: enum[queue.CheckStatus](l.word(0)), Job: l.options["job"], URL: l.options["url"],
	}
	if own := l.options["commit"]; own != "" {
		attempt, report.Commit, report.Branch = 0, cmp.Or(string(w.remote.branches[own]), w.hashOf(own), own), ""
	}
	if digits := l.number("digits"); digits != nil {
		report.Commit = report.Commit[:*digits]
	}
	if ref := l.options["ref"]; ref == "none" {
		report.Branch = ""
	} else {
		report.Branch = cmp.Or(ref, report.Branch)
	}
	if _, ok := w.decide(cmp.Or(l.options["as"], "ci"), report); ok {
		w.audit.result(attempt, report.Check, report.Job, report.Status)
	}
}

// test ends every open check, or those of the attempt given with run=. Without a verdict, a candidate passes unless
// CI is down, it has a file named "broken" and none named "mended", or it has both "left" and "right".
func (w *world) test(l line) {
	for _, candidate := range w.state.Candidates {
		if only := l.number("run"); only != nil && *only != candidate.Attempt {
			continue
		}
		content, verdict := w.remote.commits[candidate.Commit].files, "passed"
		if w.outage || content["broken"] != "" && content["mended"] == "" || content["left"] != "" && content["right"] != "" {
			verdict = "failed"
		}
		for _, evidence := range candidate.Evidence {
			if current := w.state.Candidate(candidate.ID); evidence.Status.IsOpen() && current != nil && current.Attempt == candidate.Attempt {
				w.end(evidence, cmp.Or(l.word(0), verdict))
			}
		}
	}
}

func (w *world) end(evidence queue.Evidence, verdict string) {
	if evidence.Definition.External {
		w.do(fmt.Sprint("report ", verdict, " check=", evidence.Check, " job=", cmp.Or(evidence.OpenJobs...), " run=", evidence.Attempt))
		return
	}
	for {
		for _, claim := range w.state.Claims() {
			if claim.Run == evidence.Run {
				w.do("finish " + verdict + " lease=" + claim.Lease)
				return
			}
		}
		if _, _, due := w.state.NextClaim(); !due {
			return
		}
		w.do("claim")
	}
}

package queue

import (
	"cmp"
	"net/url"
	"slices"
	"time"

	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/text"
)

// Awaited is an external check of one attempt, as it is looked for on the forge.
type Awaited struct {
	Run
	Definition policy.Check `json:"definition"`
	// Commit is tested, and Base is what it should be compared with.
	Commit repo.CommitID `json:"commit"`
	Base   repo.CommitID `json:"base,omitempty"`
	Of     forge.Attempt `json:"of"`
}

// Counted picks the runs on its commit that speak for it.
func (a Awaited) Counted(runs []forge.Run) []forge.Run {
	return forge.Counted(runs, a.Definition, a.Of)
}

// Fill completes one of its hooks. RunURL may be empty.
func (a Awaited) Fill(hook policy.Hook, runURL string) (policy.Hook, bool) {
	return hook.Fill(string(a.Commit), a.Of.Branch, string(a.Base), runURL)
}

// StaleRuns are the external checks that had not finished when their candidate ended. They hold its slot until they do.
type StaleRuns struct {
	Attempt int           `json:"attempt"`
	Commit  repo.CommitID `json:"commit"`
	Checks  []Awaited     `json:"checks"`
	// Until is when the last would have timed out.
	Until time.Time `json:"until"`
}

// nextSecond is the first time that a forge, whose times are whole seconds, can tell to be later.
func nextSecond(at time.Time) time.Time { return at.Truncate(time.Second).Add(time.Second) }

func (s State) awaited(c *Candidate, evidence Evidence) Awaited {
	attempt := forge.Attempt{Branch: cmp.Or(evidence.Branch, c.Branch)}
	offer, _ := s.Offers.Get(c.Commit)
	isHead := slices.ContainsFunc(c.Steps, func(step Step) bool { return step.Revision == c.Commit })
	if offer.Attempts > len(c.Branches()) || c.Purpose == TargetTest || isHead {
		attempt.Since = nextSecond(c.BuiltAt)
	}
	for _, earlier := range c.Earlier {
		if earlier.Check == evidence.Check {
			attempt.Since = nextSecond(earlier.FinishedAt)
		}
	}
	return Awaited{evidence.Run, evidence.Definition, c.Commit, c.Base, attempt}
}

// externalChecks calls visit for each that the forge could still speak for, and says whether CI can see its branch yet.
func (s State) externalChecks(visit func(awaited Awaited, evidence Evidence, offered bool)) {
	if !s.OnForge() {
		return
	}
	for _, c := range s.Candidates {
		for _, evidence := range c.Evidence {
			if evidence.Definition.External && evidence.Status != CheckOverridden && c.State != CandidateSubmitting {
				visit(s.awaited(c, evidence), evidence, !evidence.offered(c.PublishedAt).IsZero())
			}
		}
	}
	if v := s.PostMerge.running(); v != nil && v.Branch != "" {
		for _, evidence := range v.Evidence {
			if evidence.Definition.External && evidence.Status.IsOpen() {
				attempt := forge.Attempt{Branch: v.Branch, Since: nextSecond(v.StartedAt)}
				visit(Awaited{evidence.Run, evidence.Definition, v.Commit, v.Base, attempt}, evidence, !v.PublishedAt.IsZero())
			}
		}
	}
}

// OfferNotBefore is when a branch may be pushed, so that the runs which it starts can be told from earlier ones.
func (s State) OfferNotBefore(branch string) (at time.Time) {
	s.externalChecks(func(awaited Awaited, _ Evidence, _ bool) {
		if awaited.Of.Branch == branch {
			at = maxTime(at, awaited.Of.Since)
		}
	})
	return at
}

// AwaitedCommits lists those with an external check that is still open.
func (s State) AwaitedCommits() (commits []repo.CommitID) {
	s.externalChecks(func(awaited Awaited, evidence Evidence, offered bool) {
		if offered && evidence.Status.IsOpen() && !slices.Contains(commits, awaited.Commit) {
			commits = append(commits, awaited.Commit)
		}
	})
	return commits
}

// Unrequested lists the checks whose start hook is due.
func (s State) Unrequested() (due []Awaited) {
	s.externalChecks(func(awaited Awaited, evidence Evidence, offered bool) {
		if offered && evidence.awaitsHook() && !evidence.Requested && s.mayStart(evidence) {
			due = append(due, awaited)
		}
	})
	return due
}

// awaitsHook reports whether a check that a hook starts has shown no sign of starting.
func (e Evidence) awaitsHook() bool {
	return e.Status == CheckPending && e.Definition.StartHook != nil && !e.Queued
}

// mayStart reports whether the operational state lets a check start.
func (s State) mayStart(evidence Evidence) bool {
	if candidate := s.Candidate(evidence.Candidate); candidate != nil {
		return s.tests(candidate.Purpose)
	}
	return s.checksProposal(evidence.Proposal)
}

// RecordRequest reports that a start hook was called.
type RecordRequest struct{ Run Run }

func (c RecordRequest) decide(d *decision) error {
	d.externalChecks(func(awaited Awaited, evidence Evidence, offered bool) {
		if offered && awaited.Run == c.Run && evidence.awaitsHook() && !evidence.Requested {
			d.emit(CheckRequested{c.Run})
		}
	})
	return nil
}

// ObserveRuns reports all the runs that the forge has for a commit. Each check is judged here: no summary of the
// forge's is believed.
type ObserveRuns struct {
	Commit repo.CommitID
	Runs   []forge.Run
}

var checkStatuses = map[forge.RunState]CheckStatus{
	forge.Passed: CheckPassed, forge.Failed: CheckFailed, forge.Skipped: CheckSkipped, forge.Neutral: CheckNeutral, forge.Cancelled: CheckCancelled,
}

func (c ObserveRuns) decide(d *decision) error {
	d.externalChecks(func(awaited Awaited, evidence Evidence, offered bool) {
		check := evidence.Definition
		run, found := forge.Decisive(awaited.Counted(c.Runs), func(run forge.Run) bool { return forge.Accepts(check, run.State) })
		status := cmp.Or(checkStatuses[run.State], CheckErrored)
		if status == CheckCancelled && check.Quarantined {
			// Any result will do for it, and a cancellation is none.
			status = CheckErrored
		}
		switch {
		case awaited.Commit != c.Commit || !offered || !found:
		case run.State == forge.Queued && evidence.Status == CheckPending:
			if !evidence.Queued {
				d.emit(CheckQueued{evidence.Run})
			}
		case run.State.IsOpen():
			if evidence.Status != CheckRunning {
				d.emit(CheckStarted{Run: evidence.Run, Producer: check.Producer, URL: fitLink(run.URL)})
			}
		case status != evidence.Status && (len(evidence.OpenJobs) == 0 || !accepts(check, status)):
			d.emit(CheckFinished{Run: evidence.Run, Status: status, Producer: check.Producer, Detail: text.Clip(run.Detail, 300), URL: fitLink(run.URL)})
		}
	})
	return nil
}

// fitLink drops a link that a report would be refused for.
func fitLink(link string) string {
	address, err := url.Parse(link)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" ||
		text.CheckLine("", link, MaxURLBytes) != nil || encodedSize(link) > 2*MaxURLBytes {
		return ""
	}
	return link
}

// Overdue lists an item's external checks for which half of the time to start has passed in silence.
func (s State) Overdue(id ItemID, now time.Time) (overdue []Evidence) {
	for _, c := range s.Candidates {
		for _, evidence := range c.Evidence {
			offered := evidence.offered(c.PublishedAt)
			if c.carries(id) && evidence.Definition.External && evidence.Status == CheckPending && !evidence.Queued && evidence.Misdirected == "" &&
				!offered.IsZero() && now.Sub(offered) >= evidence.Definition.StartTimeout.Std()/2 && c.Commit != s.Item(id).Change.Revision {
				overdue = append(overdue, evidence)
			}
		}
	}
	return overdue
}

// noteMisdirection records that CI which is silent on a candidate did report on the pull request's head.
func (d *decision) noteMisdirection(id ItemID, headRuns []forge.Run) {
	for _, evidence := range d.Overdue(id, d.At) {
		if slices.ContainsFunc(headRuns, func(run forge.Run) bool { return run.Name == evidence.Check && run.IsBy(evidence.Definition.Producer) }) {
			d.emit(CheckMisdirected{evidence.Run, d.Item(id).Change.Revision})
		}
	}
}

// OpenRuns picks the runs of an ended candidate's check that are still going. It spares those that a current attempt
// at the same commit may be counting on.
func (s State) OpenRuns(stale Awaited, runs []forge.Run) []forge.Run {
	open := slices.DeleteFunc(stale.Counted(runs), func(run forge.Run) bool { return !run.State.IsOpen() })
	s.externalChecks(func(current Awaited, _ Evidence, _ bool) {
		if current.Commit == stale.Commit {
			open = slices.DeleteFunc(open, func(run forge.Run) bool { return len(current.Counted([]forge.Run{run})) > 0 })
		}
	})
	return open
}

// EndStaleRuns reports that an ended candidate's runs have all been cancelled, have finished, or are out of time.
type EndStaleRuns struct{ Attempt, Cancelled int }

func (c EndStaleRuns) decide(d *decision) error {
	if i := slices.IndexFunc(d.StaleRuns, func(stale StaleRuns) bool { return stale.Attempt == c.Attempt }); i >= 0 {
		d.emit(StaleRunsEnded{c.Attempt, d.StaleRuns[i].Commit, c.Cancelled})
	}
	return nil
}

package queue

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/text"
)

// Limits on a report.
const (
	MaxURLBytes     = 2000
	MaxJobBytes     = 200
	MaxJobsPerCheck = 100
)

// Report is outside CI's word on an external check. The actor is the producer.
type Report struct {
	// Commit is as it was typed, and may be abbreviated.
	Commit string
	Check  string
	// Status is CheckRunning, or one of the results that CI can give.
	Status CheckStatus
	// Branch names the attempt. It may be empty when the commit has been on no other branch.
	Branch string
	// Job tells apart jobs that report under one name.
	Job    string
	URL    string
	Detail string
}

func (c Report) decide(d *decision) error {
	if err := c.validate(); err != nil {
		return err
	}
	c.Branch = strings.TrimPrefix(strings.TrimPrefix(c.Branch, "refs/heads/"), "origin/")
	if c.isPostMerge(d.State) {
		return c.decidePostMerge(d)
	}
	if err := c.authorize(d, d.Policy.Checks); err != nil {
		return err
	}
	candidate := cmp.Or(
		d.findCandidate(func(candidate *Candidate) bool {
			return abbreviates(c.Commit, candidate.Commit) && slices.Contains(candidate.Branches(), c.Branch)
		}),
		d.findCandidate(func(candidate *Candidate) bool { return abbreviates(c.Commit, candidate.Commit) }),
	)
	if candidate == nil {
		return c.decideStray(d)
	}
	if elsewhere := d.alsoElsewhere(candidate); c.Branch == "" && elsewhere != "" {
		return fault.New(fault.FailedPrecondition, "the commit %s %s, so a report must say which run it is from", candidate.Commit.Short(), elsewhere).
			Try("pass the branch that the run was started for as --ref")
	}
	if c.Branch != "" && !slices.Contains(candidate.Branches(), c.Branch) {
		return fault.New(fault.FailedPrecondition, "a run on %q does not count: the commit %s is being tested on %s",
			text.Clip(c.Branch, 200), candidate.Commit.Short(), candidate.Publication().Branch)
	}
	j := candidate.evidenceIndex(c.Check)
	if j < 0 || candidate.Evidence[j].Status == CheckOverridden || c.Branch != "" && c.Branch != cmp.Or(candidate.Evidence[j].Branch, candidate.Branch) {
		// CI need not know which of its checks the paths made unnecessary, or which of them a branch was pushed to rerun.
		return nil
	}
	if candidate.State == CandidateSubmitting && !c.repeats(candidate.Evidence[j]) {
		return fault.New(fault.FailedPrecondition, "the commit %s passed and is already being landed", candidate.Commit.Short())
	}
	return c.record(d, candidate.Evidence[j])
}

// alsoElsewhere says why CI may have run on a candidate's commit for some other reason, if it may.
func (s State) alsoElsewhere(candidate *Candidate) string {
	switch offer, _ := s.Offers.Get(candidate.Commit); {
	case candidate.Purpose == TargetTest:
		return "is also on the target"
	case offer.Attempts > 1:
		return "has been tested more than once"
	case slices.ContainsFunc(candidate.Steps, func(step Step) bool { return step.Revision == candidate.Commit }):
		return "is also the change's own head"
	}
	return ""
}

func (c Report) validate() error {
	reportable := []CheckStatus{CheckRunning, CheckPassed, CheckFailed, CheckErrored, CheckSkipped, CheckNeutral}
	if !slices.Contains(reportable, c.Status) {
		return fault.New(fault.InvalidArgument, "%q is not a status that can be reported", c.Status)
	}
	if len(c.Commit) < MinCommitPrefix || len(c.Commit) > 64 || strings.Trim(c.Commit, "0123456789abcdefABCDEF") != "" {
		return fault.New(fault.InvalidArgument, "%q is not a commit id of %d or more digits", text.Clip(c.Commit, 80), MinCommitPrefix)
	}
	if link, err := url.Parse(c.URL); c.URL != "" && (err != nil || link.Host == "" || link.Scheme != "http" && link.Scheme != "https") {
		return fault.New(fault.InvalidArgument, "%q is not an http or https URL", text.Clip(c.URL, 80))
	}
	// JSON writes each of & < > as six bytes, and an intent to land holds the URL of every check.
	if len(c.URL) <= MaxURLBytes && encodedSize(c.URL) > 2*MaxURLBytes {
		return fault.New(fault.InvalidArgument, "the URL has too many parameters")
	}
	return cmp.Or(
		text.CheckLine("the URL", c.URL, MaxURLBytes),
		text.CheckLine("the job's id", c.Job, MaxJobBytes),
		text.CheckProse("the detail", c.Detail, text.MaxReasonBytes),
	)
}

func (c Report) authorize(d *decision, checks []policy.Check) error {
	i := slices.IndexFunc(checks, func(check policy.Check) bool { return check.Name == c.Check })
	if i < 0 {
		return fault.New(fault.NotFound, "the queue %s has no check %q", d.Name, text.Clip(c.Check, 100)).
			Try("its checks are: %s", strings.Join(checkNames(checks), ", "))
	}
	switch check := checks[i]; {
	case !check.External:
		return fault.New(fault.FailedPrecondition, "the check %s is run by Interlock's runners, and takes no report from outside", check.Name)
	case check.Producer != d.Actor:
		return fault.New(fault.PermissionDenied, "only %s may report the check %s, and this token is %s", check.Producer, check.Name, d.Actor).
			Try("use the token named %s, or change the check's producer in the policy", check.Producer)
	}
	return nil
}

func (c Report) repeats(evidence Evidence) bool {
	return c.Status == evidence.Status && (c.Status != CheckRunning || c.Job == "" || slices.Contains(evidence.OpenJobs, c.Job))
}

func (c Report) record(d *decision, evidence Evidence) error {
	jobIsOpen := slices.Contains(evidence.OpenJobs, c.Job)
	switch {
	case c.repeats(evidence):
	case c.Status == CheckRunning && len(evidence.OpenJobs) >= MaxJobsPerCheck:
		return fault.New(fault.ResourceExhausted, "the check %s has %d jobs running, which is the limit", c.Check, MaxJobsPerCheck)
	case c.Status == CheckRunning:
		d.emit(CheckStarted{Run: evidence.Run, Producer: d.Actor, Job: c.Job, URL: c.URL})
	case len(evidence.OpenJobs) > 0 && !jobIsOpen && accepts(evidence.Definition, c.Status):
		// Another job's pass, or a repeat of one, changes nothing while known jobs are open.
	default:
		d.emit(CheckFinished{Run: evidence.Run, Status: c.Status, Producer: d.Actor, Job: c.Job, Detail: c.Detail, URL: c.URL})
	}
	return nil
}

// decideStray answers a report on a commit that is no current candidate.
func (c Report) decideStray(d *decision) error {
	for _, candidate := range d.Candidates {
		for _, step := range candidate.ownSteps() {
			i := candidate.evidenceIndex(c.Check)
			if !abbreviates(c.Commit, step.Revision) || i < 0 {
				continue
			}
			if evidence := candidate.Evidence[i]; evidence.Status.IsOpen() && evidence.Misdirected != step.Revision {
				d.emit(CheckMisdirected{evidence.Run, step.Revision})
				return nil
			}
			return d.Misdirection(CheckMisdirected{candidate.Evidence[i].Run, step.Revision})
		}
	}
	offer, offered := d.offerOf(c.Commit)
	if !offered {
		return fault.New(fault.NotFound, "%s is not the commit of a candidate that %s is testing", c.Commit, d.Name).
			Try("report on the head of a branch under %s%s/", BranchPrefix, d.Name)
	}
	sameAttempt := c.Branch == "" && offer.Attempts == 1 || strings.HasSuffix(c.Branch, fmt.Sprintf("-%d", offer.Attempt))
	if sameAttempt && slices.Contains(offer.Reported, Proof{Check: c.Check, Status: c.Status, Producer: d.Actor}) {
		return nil
	}
	return fault.New(fault.FailedPrecondition, "the report comes too late: the candidate %.10s has ended as %s", c.Commit, offer.Ending)
}

func (s State) offerOf(typed string) (Offer, bool) {
	for commit, offer := range s.Offers.All() {
		if abbreviates(typed, commit) {
			return offer, true
		}
	}
	return Offer{}, false
}

// Misdirection is the answer to a report that led to CheckMisdirected: it is recorded, and yet refused.
func (s State) Misdirection(e CheckMisdirected) error {
	err := fault.New(fault.FailedPrecondition, "%s is the change's own head, not the commit that would land, so the report does not count", e.Commit.Short())
	if candidate := s.Candidate(e.Candidate); candidate != nil {
		return err.Try("test and report %s, on the branch %s", candidate.Commit, candidate.Publication().Branch)
	}
	return err
}

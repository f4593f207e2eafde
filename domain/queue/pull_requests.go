package queue

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/planner"
	"github.com/interlock-mq/interlock/domain/repo"
)

// PullRequest is what the queue remembers of one, beside its live item.
type PullRequest struct {
	forge.Cursor
	// Reply answers its latest instruction.
	Reply string `json:"reply,omitempty"`
	// Ending is that of its last item to leave the queue.
	Ending *Ending `json:"ending,omitempty"`
	// Declined is the head at which it was last cancelled, whether or not that had an item.
	Declined repo.CommitID `json:"declined,omitempty"`
}

const pullRequestsRemembered = 5000

// PullRequestOf returns the number of an item's pull request. A revert has none.
func (s Settings) PullRequestOf(item *Item) (number int, found bool) {
	if !s.OnForge() || !strings.HasPrefix(item.Change.Name, "#") {
		return 0, false
	}
	return forge.Number(item.Change.Name, "")
}

// ChangeName is the name that an item would have for what a user typed: #7 for a pull request's number or address.
func (s Settings) ChangeName(typed string) string {
	if number, named := forge.Number(typed, s.Remote.Page()); named && s.OnForge() {
		return forge.Name(number)
	}
	return typed
}

// ItemOf returns a pull request's live item, or nil.
func (s State) ItemOf(number int) *Item {
	return s.itemNamed(forge.Name(number))
}

// IsWanted reports whether a pull request has an item that will land without being asked for again.
func (s State) IsWanted(number int) bool { return s.Wants(forge.Name(number)) }

// Wants is IsWanted for any change, by its name.
func (s State) Wants(change string) bool {
	return s.itemNamed(change).isWanted()
}

// IsFor reports whether a pull request is to the queue's target, or stacked on one that is.
func (s Settings) IsFor(dossier forge.Dossier) bool {
	_, stacked := forge.Parent(dossier.Pull, dossier.Others, s.Remote.Target, dossier.QueuedBranches)
	return dossier.Pull.Target == s.Remote.Target || stacked
}

// outsider says why a pull request can have no item at all.
func (s Settings) outsider(dossier forge.Dossier) (Why, bool) {
	switch pull, name := dossier.Pull, forge.Name(dossier.Pull.Number); {
	case pull.State == forge.Merged && pull.Target != s.Remote.Target:
		return Why{ProposalClosed, clip(name + " has been merged into " + pull.Target)}, true
	case pull.State == forge.Merged:
		return Why{AlreadyInTarget, name + " has been merged on the forge"}, true
	case pull.State == forge.Closed:
		return Why{ProposalClosed, name + " has been closed"}, true
	case !s.IsFor(dossier):
		return Why{ProposalUpdated, clip(fmt.Sprintf("%s targets %s, and this queue lands on %s", name, pull.Target, s.Remote.Target))}, true
	}
	return Why{}, false
}

// assess judges a revision of a pull request, and finds the items that its description says it must land after.
func (s State) assess(id ItemID, change repo.Change, dossier forge.Dossier) (forge.Assessment, []Dependency) {
	if s.Protection == nil {
		return forge.Assessment{Blockers: []forge.Blocker{{Gap: forge.NeedsRules, Detail: "the target's protection has not been read yet"}}}, nil
	}
	parent, stacked := forge.Parent(dossier.Pull, dossier.Others, s.Remote.Target, dossier.QueuedBranches)
	dossier.Stack.Head = parent.Head
	assessment := forge.Assess(s.withEarlierFindings(dossier, s.Item(id)), *s.Protection, s.Policy)
	if stacked {
		assessment.Block(forge.NeedsDependency, "it is stacked on %s, and is retargeted once that has landed", forge.Name(parent.Number))
	}
	for _, other := range dossier.Others {
		_, landed := s.Landed.Get(other.Head)
		beneath := other.State == forge.Open && other.Target == dossier.Pull.Target && other.Head != change.Revision && slices.Contains(change.Commits, other.Head)
		if item := s.ItemOf(other.Number); beneath && !landed && (item == nil || item.Change.Revision != other.Head) {
			assessment.Block(forge.NeedsDependency, "it contains %s, which has not been queued", forge.Name(other.Number))
		}
	}
	numbers, foreign := forge.DependsOn(dossier.Pull.Body, s.Remote.Page())
	if len(foreign) > 0 {
		assessment.Block(forge.NeedsDependency, "it depends on %s, and only this repository's pull requests can be followed", foreign[0])
	}
	if len(numbers) > forge.MaxDependsOn {
		assessment.Block(forge.NeedsDependency, "it depends on more than %d pull requests", forge.MaxDependsOn)
		return assessment, nil
	}
	var dependencies []Dependency
	for _, number := range numbers {
		other, exists := dossier.Other(number)
		switch item, name := s.ItemOf(number), forge.Name(number); {
		case number == dossier.Pull.Number || other.State == forge.Merged || s.hasLanded(other):
		case !exists:
			assessment.Block(forge.NeedsDependency, "it depends on %s, which is not a pull request", name)
		case item == nil:
			assessment.Block(forge.NeedsDependency, "it depends on %s, which has been neither queued nor merged", name)
		case s.waitsFor(item.Dependencies, id):
			assessment.Block(forge.NeedsDependency, "it depends on %s, which depends on it", name)
		default:
			dependencies = append(dependencies, dependencyOn(item, false))
		}
	}
	return assessment, dependencies
}

// withEarlierFindings adds to a dossier what only its item's last assessment can tell. The item may be nil.
func (s State) withEarlierFindings(dossier forge.Dossier, item *Item) forge.Dossier {
	if item == nil || item.Assessment == nil {
		return dossier
	}
	earlier := *item.Assessment
	if _, landed := s.Landed.Get(earlier.StackedOn); landed {
		dossier.Stack.Carried = earlier.Approvers
	} else if earlier.StackedOn == "" {
		dossier.Stack.Carried = earlier.Carried
	}
	if _, offered := s.Offers.Get(item.Change.Revision); offered && !earlier.Lacks(forge.NeedsChecks) {
		dossier.HeadRuns = forge.AsHeadRuns(dossier.HeadRuns, s.Policy)
	}
	return dossier
}

// hasLanded reports whether a pull request's head has, which the forge may not show yet.
func (s State) hasLanded(pull forge.PullRequest) bool {
	_, landed := s.Landed.Get(pull.Head)
	memory, _ := s.PullRequests.Get(forge.Name(pull.Number))
	return landed || memory.Ending != nil && memory.Ending.LandedCommit != "" && memory.Ending.IsAt(pull.Head)
}

// awaitsRetargeting reports whether an item is stacked on one that is landing. The forge may show that as merged before
// the queue has given the item its new target.
func (s State) awaitsRetargeting(item *Item) bool {
	if item.Assessment == nil || item.Assessment.StackedOn == "" {
		return false
	}
	parent := item.Assessment.StackedOn
	for _, ending := range s.Unconcluded.All() {
		if ending.Revision == parent && ending.LandedCommit != "" {
			return true
		}
	}
	return s.Submission != nil && slices.ContainsFunc(s.Submission.Items, func(id ItemID) bool { return s.Item(id).Change.Revision == parent })
}

// admitApplicant is admit, for a change that may be a pull request. One that is not ready gets its item all the same.
func (d *decision) admitApplicant(applicant Applicant, asked Entry) error {
	if applicant.Dossier == nil {
		return d.admit(applicant, asked)
	}
	dossier, change := *applicant.Dossier, applicant.Change
	if why, refused := d.outsider(dossier); refused {
		if _, landed := d.Landed.Get(change.Revision); !landed {
			d.emit(AdmissionRejected{change.Name, change.Ref, change.Revision, why})
		}
		return nil
	}
	id := applicant.NewID
	if item := d.ItemOf(dossier.Pull.Number); item != nil && item.Change.Revision == change.Revision {
		id = item.ID
	}
	assessment, _ := d.assess(id, change, dossier)
	asked.Assessment = &assessment
	if item := d.Item(id); item == nil || d.needsRequeue(item) {
		asked.AskedRisk = cmp.Or(asked.AskedRisk, forge.RiskOf(dossier.Pull, d.Policy.PullRequests))
	}
	if err := d.admit(applicant, asked); err != nil {
		return err
	}
	d.reassessApplicant(applicant)
	return nil
}

func (d *decision) reassessApplicant(applicant Applicant) {
	if applicant.Dossier == nil {
		return
	}
	if item := d.ItemOf(applicant.Dossier.Pull.Number); item != nil && item.Change.Revision == applicant.Change.Revision {
		d.reassess(item, *applicant.Dossier)
	}
}

// reassess makes an item agree with its pull request. One that is being submitted is past recall.
func (d *decision) reassess(item *Item, dossier forge.Dossier) {
	why, outside := d.outsider(dossier)
	switch {
	case d.isSubmitting(item.ID), outside && dossier.Pull.State == forge.Open && d.awaitsRetargeting(item):
		return
	case outside:
		d.cancel(item, why)
		return
	case !item.isWatched():
		return
	case dossier.Pull.Head != item.Change.Revision:
		d.outdate(item, dossier.Pull.Head)
		return
	}
	d.dropMergedDependencies(item, dossier)
	assessment, dependencies := d.assess(item.ID, item.Change, dossier)
	for _, dependency := range dependencies {
		if !d.waitsFor(d.Item(item.ID).Dependencies, dependency.Item) {
			d.addDependency(d.Item(item.ID), dependency)
		}
	}
	risk := item.Risk
	if forge.RiskOf(dossier.Pull, d.Policy.PullRequests) == planner.HighRisk && risk != planner.HighRisk {
		risk = planner.HighRisk
		d.invalidate(func(c *Candidate) bool { return c.carries(item.ID) && len(c.Remaining()) > 1 },
			Why{Replanned, item.Change.Name + " has been labelled as a high risk, and goes alone"})
	}
	if item.Assessment == nil || !item.Assessment.Equal(assessment) || risk != item.Risk {
		d.emit(ItemAssessed{item.subject(), assessment, risk})
	}
	d.restate(d.Item(item.ID))
}

// dropMergedDependencies frees an item from the pull requests that left the queue, and were then merged some other way.
func (d *decision) dropMergedDependencies(item *Item, dossier forge.Dossier) {
	kept := slices.DeleteFunc(slices.Clone(item.Dependencies), func(dependency Dependency) bool {
		number, _ := forge.Number(dependency.Change, "")
		other, _ := dossier.Other(number)
		return !dependency.Stacked && d.Item(dependency.Item) == nil && other.State == forge.Merged
	})
	if len(kept) < len(item.Dependencies) {
		d.emit(DependenciesChanged{item.subject(), kept})
	}
}

// forgeRefusal says why an item may not be in line as its pull request stands. Until that has been read, it may not.
func (s State) forgeRefusal(item *Item) (Why, bool) {
	if _, isPull := s.PullRequestOf(item); !isPull {
		return Why{StrategyUnsuitable, "the forge merges only pull requests"}, s.Policy.IsNative()
	}
	if item.Assessment == nil {
		return Why{NotReady, "its pull request has not been read since it was queued"}, true
	}
	why := Why{Reason: NotReady}
	var details []string
	for _, blocker := range item.Assessment.Blockers {
		if s.glassNote(item.ID) != nil && isEvidence(blocker) {
			continue
		}
		if details = append(details, blocker.Detail); blocker.Gap == forge.NeedsReview {
			why.Reason = ReviewMissing
		}
	}
	why.Detail = strings.Join(details, "; ")
	return why, len(details) > 0
}

// Assess reports an item's pull request as the forge has it now.
type Assess struct {
	Item ItemID
	// Requeues is the item's count before the forge was read, as in a Sighting.
	Requeues int
	Dossier  forge.Dossier
}

func (c Assess) decide(d *decision) error {
	if item := d.Item(c.Item); item != nil && item.Requeues == c.Requeues {
		d.reassess(item, c.Dossier)
		d.noteMisdirection(c.Item, c.Dossier.HeadRuns)
	}
	return nil
}

// MayAutoEnqueue reports whether policy wants an item for a pull request's head. No revision gets a second one that way.
func (s State) MayAutoEnqueue(pull forge.PullRequest) bool {
	item := s.ItemOf(pull.Number)
	memory, _ := s.PullRequests.Get(forge.Name(pull.Number))
	return s.Policy.PullRequests.AutoEnqueue && !s.Archived && s.admits() && pull.State == forge.Open && !pull.Draft && pull.Target == s.Remote.Target &&
		(item == nil || item.Change.Revision != pull.Head) && (memory.Ending == nil || !memory.Ending.IsAt(pull.Head)) &&
		memory.Declined != pull.Head && !s.lacksPass(forge.Name(pull.Number), pull.Head)
}

// AutoEnqueue admits a pull request if policy says so and it is ready, and otherwise records nothing.
type AutoEnqueue struct{ Applicant Applicant }

func (c AutoEnqueue) decide(d *decision) error {
	change, dossier := c.Applicant.Change, *c.Applicant.Dossier
	assessment, _ := d.assess(c.Applicant.NewID, change, dossier)
	_, refused := d.refusal(change)
	if _, landed := d.Landed.Get(change.Revision); landed || refused || len(assessment.Blockers) > 0 || !d.MayAutoEnqueue(dossier.Pull) {
		return nil
	}
	return d.admitApplicant(c.Applicant, Entry{})
}

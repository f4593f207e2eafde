package repository

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/work"
)

var ownTriggers = event.NewCatalog(
	CommitCreated{}, BranchCreated{}, BranchMoved{}, BranchDeleted{}, TagCreated{}, TagRemoved{},
	AccessLost{}, AccessRestored{}, MirrorFailed{}, MirrorRecovered{}, RunFinished{},
)

// Triggers names the events that can start a pipeline.
func Triggers() []string { return slices.Concat(ownTriggers.Names(), queue.Events.Names()) }

// occasion is an event as pipelines see it.
type occasion struct {
	Trigger
	// queue, unless empty, is the only one whose pipelines it is offered to.
	queue string
	// ref and commit are the target and its head when they are empty. A filtered ref must pass a pipeline's patterns.
	ref          string
	filtered     bool
	commit, base repo.CommitID
	pullRequest  int
	untrusted    bool
	depth        int
	chain        []string
}

// raise emits one of the repository's events, and starts the pipelines that listen for it.
func (d *decision) raise(payload event.Payload, o occasion) {
	d.emit(payload)
	o.Trigger, o.filtered = Trigger{Event: payload.EventName(), Revision: d.Length - 1}, o.ref != ""
	d.start(o)
}

func (d *decision) afterRun(run *Run, finished RunFinished) occasion {
	return occasion{
		Trigger: Trigger{Event: finished.EventName(), Revision: d.Length - 1}, queue: run.Queue,
		ref: run.Ref, commit: run.Commit, base: run.Base, pullRequest: run.PullRequest,
		depth: run.Depth + 1, chain: append(slices.Clip(run.Chain), run.Pipeline),
	}
}

func (o occasion) suits(p Pipeline) bool {
	return p.Definition.Listens(o.Event) && (o.queue == "" || o.queue == p.Queue) && (!o.InQueue || o.Revision > p.Heard) &&
		(!o.filtered || p.Definition.Admits(o.Event, o.ref, p.Target)) && !slices.Contains(o.chain, p.Pipeline)
}

// listeners has one pipeline of each name. Targets tend to have copies of the same files, and a tag must not be
// released once for each: the target that the event is about decides, or else the one that had the file first.
func (s State) listeners(o occasion) []Pipeline {
	var all []Pipeline
	for _, p := range s.Pipelines.All() {
		if o.suits(p) {
			all = append(all, p)
		}
	}
	rank := func(p Pipeline) int64 {
		if repo.BranchRef(p.Target) == o.ref {
			return 0
		}
		return p.Rank
	}
	slices.SortStableFunc(all, func(a, b Pipeline) int {
		return cmp.Or(cmp.Compare(a.Pipeline, b.Pipeline), cmp.Compare(rank(a), rank(b)))
	})
	return slices.CompactFunc(all, func(a, b Pipeline) bool { return a.Pipeline == b.Pipeline })
}

func (d *decision) start(o occasion) {
	for _, p := range d.listeners(o) {
		commit := cmp.Or(o.commit, d.Tip(p.Target))
		if commit == "" {
			continue
		}
		if o.depth == 0 {
			d.releaseHeld()
		}
		if !d.hasRoomFor(p) {
			d.dropped[p.key()] = RunsDropped{p.PipelineOf, d.dropped[p.key()].Count + 1, o.Trigger}
			continue
		}
		run := d.request(p, RunRequested{
			Source: ByEvent, Trigger: o.Trigger, Ref: cmp.Or(o.ref, repo.BranchRef(p.Target)),
			PullRequest: o.pullRequest, Commit: commit, Base: o.base, Depth: o.depth, Chain: o.chain,
		})
		if o.untrusted {
			d.finish(run, RunIsSkipped, "the proposal is not trusted, so its code reaches no runner")
		}
	}
}

// reportDropped comes last in a decision, and so is one event a pipeline however many were dropped.
func (d *decision) reportDropped() {
	for _, key := range slices.Sorted(maps.Keys(d.dropped)) {
		d.emit(d.dropped[key])
	}
}

// Awaits reports whether an event of a queue would start a pipeline.
func (s State) Awaits(queue, name string, revision int64) bool {
	return len(s.listeners(occasion{Trigger: Trigger{name, true, revision}, queue: queue})) > 0
}

// HeardUntil is the revision after which a queue's events may start a pipeline. It reports false when none listens.
func (s State) HeardUntil(name string) (revision int64, listening bool) {
	for _, p := range s.PipelinesOf(name) {
		if slices.ContainsFunc(p.Definition.On, queue.Events.Has) && (!listening || p.Heard < revision) {
			revision, listening = p.Heard, true
		}
	}
	return revision, listening
}

// Hear offers an event of a queue to its pipelines. Each takes it once, however often it is offered.
type Hear struct {
	Queue    string
	Revision int64
	Event    event.Event
	// Head is the target's, as the queue knows it now.
	Head repo.CommitID
}

func (c Hear) decide(d *decision) error {
	o := occasion{Trigger: Trigger{c.Event.Payload.EventName(), true, c.Revision}, queue: c.Queue, commit: c.Head}
	if about, is := c.Event.Payload.(work.AboutProposal); is {
		proposed := about.Proposed()
		o.ref, o.pullRequest = proposed.Ref, proposed.PullRequest
		o.commit, o.untrusted = cmp.Or(proposed.Head, c.Head), proposed.Head != "" && !proposed.Trusted
	}
	inherited, _ := d.Depths.Get(revisionOf(c.Event.Payload))
	o.depth = max(inherited, d.depthDuring(c.Event.At, c.Event.At))
	d.start(o)
	return nil
}

// revisionOf relies on every payload about a change spelling its revision alike.
func revisionOf(payload event.Payload) repo.CommitID {
	var about struct {
		Revision repo.CommitID `json:"revision"`
	}
	if encoded, err := json.Marshal(payload); err == nil && json.Unmarshal(encoded, &about) == nil {
		return about.Revision
	}
	return ""
}

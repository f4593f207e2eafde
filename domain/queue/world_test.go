package queue_test

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
)

// failer is what testing.T and rapid.T have in common.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

var epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// world is a queue with all that surrounds it. Scripts and property tests drive it with the same lines of text,
// so a failing seed prints a script.
type world struct {
	t        failer
	state    queue.State
	snapshot string
	log      []event.Event
	now      time.Time
	remote   *remote
	audit    *auditor

	// plans is true once the story has chosen a mode, and outage while every check fails.
	plans, outage bool

	// What the server holds in memory, and loses in a crash.
	listening time.Time
	unsent    bool
	refusal   string

	// What is on its way, and may arrive late.
	pushes      []push
	observation *queue.Observation
	built       *queue.RecordBuild
	captured    *capture
	listing     *queue.ObserveBranches

	counts map[string]int
	// labels give hashes readable names.
	labels map[string]string
	// items has each change's latest item, and claims what each lease was granted for.
	items  map[string]*queue.Item
	claims map[string]queue.Run
	// vetted has the revisions that passed the proposal checks.
	vetted map[string]bool
	out    strings.Builder
}

type push struct {
	submission string
	repo.Landing
}

func newWorld(t failer) *world {
	w := &world{
		t: t, now: epoch, listening: epoch, remote: newRemote(),
		counts: map[string]int{}, labels: map[string]string{}, items: map[string]*queue.Item{}, claims: map[string]queue.Run{},
		vetted: map[string]bool{},
	}
	w.audit, w.snapshot = newAuditor(t, w.remote), encode(t, w.state)
	w.labels[string(w.remote.head())] = "m0"
	return w
}

// next names the next thing of a kind: a1, a2 and so on.
func (w *world) next(kind string) string {
	w.counts[kind]++
	return w.latest(kind)
}

func (w *world) latest(kind string) string { return fmt.Sprint(kind, w.counts[kind]) }

func (w *world) label(hash, kind string) {
	if w.labels[hash] == "" {
		w.labels[hash] = w.next(kind)
	}
}

func (w *world) say(format string, args ...any) { fmt.Fprintf(&w.out, format+"\n", args...) }

// decide runs a command through the real Decide and Fold, under the eyes of every checker.
func (w *world) decide(actor string, command queue.Command) ([]event.Payload, bool) {
	w.now = w.now.Add(time.Millisecond)
	stamp, before := event.Stamp{Actor: actor, At: w.now}, w.state
	events, err := queue.Decide(before, stamp, command)
	for _, payload := range events {
		e := event.Event{Stamp: stamp, Payload: payload}
		w.state, w.log = queue.Fold(w.state, e), append(w.log, e)
		for _, item := range w.state.Touched.Items {
			if known := w.items[item.Change.Name]; known == nil || known.Number <= item.Number {
				w.items[item.Change.Name] = item
			}
		}
		if judged, ok := payload.(queue.ProposalJudged); ok && (judged.State == queue.ProposalPassed || judged.State == queue.ProposalNothingToLand) {
			w.vetted[string(judged.Head)] = true
		}
		w.audit.event(payload, w.now)
		w.audit.postMergeEvent(command, payload)
		w.say("%s", w.describe(payload))
	}
	if err != nil {
		w.sayError(err)
	} else {
		w.audit.accepted(command)
	}
	if len(events) > 0 {
		checkIndexes(w.t, w.state)
		checkProposals(w.t, w.state, w.vetted)
		checkSnapshotDecidesAlike(w.t, w.snapshot, stamp, command, events)
		if encode(w.t, before) != w.snapshot {
			w.t.Fatalf("%T, or a command before it, changed the state that it was given", command)
		}
		w.snapshot = encode(w.t, w.state)
	}
	return events, err == nil
}

func (w *world) sayError(err error) {
	known, ok := errors.AsType[*fault.Error](err)
	if !ok || known.Code == fault.Internal {
		w.t.Fatalf("an error that no user should see: %v", err)
	}
	w.say("error %s: %s", known.Code, known.Message)
	if known.Hint != "" {
		w.say("  try: %s", known.Hint)
	}
}

// line is one instruction: a verb, words, and key=value options. Underscores in an option stand for spaces, which also part lists.
type line struct {
	verb    string
	words   []string
	options map[string]string
	// file is a policy.
	file string
}

func parseLine(written string) line {
	fields := strings.Fields(written)
	l := line{verb: fields[0], options: map[string]string{}}
	for _, field := range fields[1:] {
		if key, value, isOption := strings.Cut(field, "="); isOption {
			l.options[key] = strings.ReplaceAll(value, "_", " ")
		} else {
			l.words = append(l.words, field)
		}
	}
	return l
}

func (l line) word(i int) string {
	if i < len(l.words) {
		return l.words[i]
	}
	return ""
}

func (w *world) do(written string) { w.perform(parseLine(written)) }

func (w *world) perform(l line) {
	if !w.performGit(l) && !w.performRequest(l) && !w.performCheck(l) && !w.performReaction(l) && !w.performQuestion(l) &&
		!w.performEnablement(l) && !w.performValidation(l) && !w.performProposal(l) && !w.performReplica(l) {
		w.t.Fatalf("there is no verb %q", l.verb)
	}
}

package queue_test

import (
	"fmt"
	"time"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
)

// performReaction is what the server does by itself, in steps small enough to put anything between them.
func (w *world) performReaction(l line) bool {
	switch l.verb {
	case "look":
		w.observation = new(w.look())
	case "observe":
		w.react(queue.Observe{Observation: w.observationFor(l)})
	case "plan":
		w.plan(l.word(0))
	case "record":
		if w.built != nil {
			w.react(*w.built)
		}
	case "publish":
		w.publish(l.options["refusal"])
	case "build":
		w.do("observe")
		w.plan(l.word(0))
		w.do("record")
		w.publish(l.options["refusal"])
	case "fill":
		w.do("observe")
		for _, due := w.state.NextBuild(); due; _, due = w.state.NextBuild() {
			w.perform(line{verb: "build", options: l.options})
			if w.counts["builds"]++; w.counts["builds"] > 2000 {
				w.t.Fatalf("building does not end")
			}
		}
	case "discard":
		built := w.audit.attempts[w.audit.latest]
		w.react(queue.DiscardCandidate{Candidate: built.ID, Attempt: built.Attempt})
	case "submit":
		w.submit(w.observationFor(l))
	case "send":
		w.send(l.word(0))
	case "arrive":
		for _, late := range w.pushes {
			w.say("the late push: %s", words(w.deliver(late).Outcome))
		}
		w.pushes = nil
	case "crash":
		w.listening, w.unsent, w.refusal, w.observation, w.built = w.now, false, "", nil, nil
	case "resolve":
		w.resolve(l.word(0))
	case "land":
		w.submit(w.look())
		w.send(l.word(0))
		w.resolve("")
	case "merge":
		for _, step := range []string{"build", "test", "land"} {
			w.do(step)
		}
	case "trouble":
		w.react(queue.NoteTrouble{Detail: l.options["detail"]})
	case "sweep":
		w.react(queue.RecordRemoval{Leftovers: w.state.ExpiredLeftovers(w.now)})
	case "run":
		w.run()
	default:
		return false
	}
	return true
}

func (w *world) react(command queue.Command) { w.decide(access.SystemActor, command) }

func (w *world) nextIncident() string { return fmt.Sprint("I", w.state.IncidentCount+1) }

func (w *world) look() queue.Observation {
	head := w.remote.head()
	observation := queue.Observation{Known: w.state.Head, Head: head, Rewritten: !w.remote.contains(head, w.state.Head)}
	for _, item := range w.state.Watched() {
		observation.Sightings = append(observation.Sightings,
			queue.Sighting{Item: item.ID, Requeues: item.Requeues, Revision: w.remote.branches[item.Change.Name]})
	}
	return observation
}

// observationFor looks now, or with the word "late" uses what an earlier look saw.
func (w *world) observationFor(l line) queue.Observation {
	if l.word(0) == "late" && w.observation != nil {
		return *w.observation
	}
	return w.look()
}

func (w *world) plan(mishap string) {
	plan, due := w.state.NextBuild()
	if w.built = nil; !due {
		return
	}
	report, _ := w.state.Follow(plan, func(recipe repo.Recipe) (repo.Build, error) {
		switch mishap {
		case "missing":
			return repo.Build{}, missingCommit{}
		case "corrupt":
			return repo.Build{Obstacle: &repo.Obstacle{Kind: repo.Corrupt, Detail: "the trees differ"}}, nil
		}
		return w.remote.build(recipe), nil
	})
	report.IncidentID, w.built = w.nextIncident(), &report
}

type missingCommit struct{}

func (missingCommit) Error() string { return "the remote no longer has its commit" }
func (missingCommit) Unwrap() error { return repo.ErrMissingCommit }

func (w *world) publish(refusal string) {
	if candidate, due := w.state.NextPublication(); due {
		published := repo.Published{Refusal: refusal}
		if refusal == "" {
			published = w.remote.publish(candidate.Publication())
		}
		w.react(queue.RecordPublication{Candidate: candidate.ID, Publication: candidate.Publication(), Published: published})
	}
}

// submit asks to land the attempt that is due, or else the latest, so that only Decide stands in the way.
func (w *world) submit(observation queue.Observation) {
	built, id := w.audit.attempts[w.audit.latest], fmt.Sprint("S", w.state.SubmissionCount+1)
	if due, _, found := w.state.NextLanding(); found {
		built = w.audit.attempts[due.Attempt]
	}
	w.audit.lastLook = observation
	w.react(queue.Submit{ID: id, Candidate: built.ID, Attempt: built.Attempt, PolicyVersion: w.state.PolicyVersion, Observation: observation})
	if open := w.state.Submission; open != nil && open.ID == id {
		w.unsent, w.refusal = true, ""
	}
}

func (w *world) deliver(sent push) repo.Push {
	if refusal := w.remote.land(sent.Landing); refusal != "" {
		return repo.Push{Outcome: repo.PushRefused, Detail: refusal}
	}
	w.audit.targetMoved(sent)
	return repo.Push{Outcome: repo.PushAccepted}
}

// send pushes the open submission, and meets with a mishap if one is named.
func (w *world) send(mishap string) {
	open := w.state.Submission
	if open == nil || !w.unsent {
		return
	}
	w.unsent = false
	sent, answer := push{open.ID, open.Landing()}, repo.Push{Outcome: repo.PushUnclear, Detail: "no answer"}
	switch mishap {
	case "lost":
	case "delayed":
		w.pushes = append(w.pushes, sent)
	case "unanswered":
		w.deliver(sent)
	case "lying":
		answer = repo.Push{Outcome: repo.PushAccepted}
	case "refused":
		answer = repo.Push{Outcome: repo.PushRefused, Detail: "protected branch"}
	default:
		answer = w.deliver(sent)
	}
	if answer.Outcome == repo.PushRefused {
		w.refusal = answer.Detail
		return
	}
	w.react(queue.RecordPush{Submission: open.ID, Push: answer})
}

func (w *world) resolve(mishap string) {
	open := w.state.Submission
	if open == nil || w.unsent {
		return
	}
	if open.State == queue.SubmissionSubmitting && w.refusal == "" {
		w.react(queue.RecordPush{Submission: open.ID, Push: repo.Push{Outcome: repo.PushUnclear, Detail: "the server restarted"}})
	}
	report := queue.Resolve{Submission: open.ID, Inspection: w.remote.inspect(open.Commit), Refusal: w.refusal, IncidentID: w.nextIncident()}
	if !report.Inspection.Landed && open.State != queue.SubmissionSubmitted {
		report.Fenced = w.remote.revoke(open.Permit)
	}
	if mishap == "wrong-tree" && report.Inspection.Landed {
		report.Inspection.Tree = "another"
	}
	report.Rewritten = !w.remote.contains(w.remote.head(), open.Expected)
	w.react(report)
	w.refusal, w.unsent = "", w.state.Submission != nil && w.state.Submission.Pushes > open.Pushes
}

// run lets the server and CI work without faults, for as long as the queue says that something can move.
func (w *world) run() {
	w.do("resolve")
	w.do("observe")
	for rounds := 20 + 20*w.state.Items.Len(); !w.state.AtRest(); rounds-- {
		if rounds == 0 {
			w.t.Fatalf("the queue does not come to rest:\n%s", encode(w.t, w.state))
		}
		w.round()
	}
}

func (w *world) round() {
	w.now = w.now.Add(20 * time.Second)
	for _, step := range []string{"send", "resolve", "build", "test", "land", "validate", "vet"} {
		w.do(step)
	}
}

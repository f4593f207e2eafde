package queue

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/repo"
)

// Instructions lists what has been asked on a pull request, and not yet acted on.
func (s State) Instructions(dossier forge.Dossier) []forge.Instruction {
	if s.Archived || dossier.Pull.State != forge.Open || !s.IsFor(dossier) {
		return nil
	}
	memory, _ := s.PullRequests.Get(forge.Name(dossier.Pull.Number))
	return dossier.Instructions(s.Policy.PullRequests.Label, memory.Cursor, s.CreatedAt)
}

// FailedHeadRuns lists the runs on a pull request's head that a retry should start again.
func (s State) FailedHeadRuns(dossier forge.Dossier) []forge.Run {
	if s.Protection == nil {
		return nil
	}
	return forge.FailedHeadRuns(dossier, *s.Protection, s.Policy)
}

// Instruct acts on a label or a comment, once. It never fails for what was asked: the answer goes on the pull request.
type Instruct struct {
	Instruction forge.Instruction
	// Role is what the instruction's actor may do on the forge.
	Role forge.Role
	// Applicant has the dossier. Its change is needed only to queue, and Unfit says why git could not give one.
	Applicant Applicant
	Unfit     string
}

func (c Instruct) decide(d *decision) error {
	asked, pull := c.Instruction, c.Applicant.Dossier.Pull
	memory, _ := d.PullRequests.Get(forge.Name(pull.Number))
	if d.Archived || asked.Comment <= memory.Comment && asked.Labeling <= memory.Labeling {
		return nil
	}
	var declined repo.CommitID
	reply := asked.Refusal(pull, c.Role)
	if reply == "" {
		if asked.Verb == forge.Cancel && !asked.Outdated && d.Policy.PullRequests.AutoEnqueue {
			declined = pull.Head
		}
		trial := *d
		trial.events = nil
		var err error
		if reply, err = c.follow(&trial); err == nil {
			*d = trial
		} else if refusal, known := errors.AsType[*fault.Error](err); known {
			reply = refusal.Message
		} else {
			return err
		}
	}
	if reply != "" {
		reply = clip(fmt.Sprintf("To %s, at %s: %s", asked.Actor, d.At.UTC().Format("15:04 MST on 2 Jan"), fullStop(reply)))
	}
	d.emit(PullRequestInstructed{forge.Name(pull.Number), asked.Comment, asked.Labeling, asked.Verb, reply, declined})
	return nil
}

func (c Instruct) follow(d *decision) (reply string, err error) {
	item := d.ItemOf(c.Applicant.Dossier.Pull.Number)
	switch verb := c.Instruction.Verb; {
	case verb == forge.Cancel && item != nil:
		if err := (Cancel{Item: item.ID}).decide(d); err != nil || !d.IsPending(d.events, item.ID) {
			return "", err
		}
		return "it is already being pushed, and is taken out only if that does not land", nil
	case verb == forge.Cancel && c.Instruction.Labeling != 0:
		return "", nil
	case verb == forge.Explain && item != nil:
		explanation := d.Explain(item, d.Forecast().Of(item.ID), 1)
		return strings.Join(slices.Concat([]string{explanation.Summary}, explanation.Details), " "), nil
	case verb == forge.Cancel || verb == forge.Explain:
		return "it is not in the queue", nil
	case c.Unfit != "":
		return c.Unfit, nil
	}
	var priority Priority
	if c.Instruction.Priority != "" {
		if priority, err = policy.ParseEnum(c.Instruction.Priority, Priorities()); err != nil {
			return "the priority " + err.Error(), nil
		}
	}
	if item != nil && priority != "" && item.Change.Revision == c.Applicant.Change.Revision && !d.needsRequeue(item) {
		return "", Prioritize{Item: item.ID, Priority: priority}.decide(d)
	}
	if err := (Enqueue{Changes: []Applicant{c.Applicant}, Priority: priority}).decide(d); err != nil {
		return "", err
	}
	if answer := d.Admission(d.events, c.Applicant.Change); answer.Outcome == Rejected {
		return answer.Detail, nil
	}
	return "", nil
}

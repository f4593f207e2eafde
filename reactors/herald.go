package reactors

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/repository"
	"github.com/interlock-mq/interlock/scm"
)

const (
	verdictsPerPass = 20
	// heraldPatience is its longest sleep. Only an event gives it work.
	heraldPatience = time.Hour
)

// herald publishes a repository's verdicts: a note on the commit, and on a forge a status and a reply. Each can be
// written again without harm, so it remembers only what saves it writes.
type herald struct {
	*watcher
	// told has the verdicts that the forge is done with, each with its refusal if there was one.
	told map[int]string
	// announced is the state that the forge shows for each run that is not finished.
	announced  map[int]repository.RunState
	quietUntil time.Time
}

func newHerald(w *watcher) *herald {
	return &herald{watcher: w, told: map[int]string{}, announced: map[int]repository.RunState{}}
}

func (h *herald) pass(ctx context.Context, state repository.State) (time.Time, error) {
	byQueue, owed := map[string][]repository.Verdict{}, map[int]bool{}
	for _, verdict := range state.Verdicts.All() {
		if owed[verdict.Number] = true; len(byQueue[verdict.Queue]) < verdictsPerPass {
			byQueue[verdict.Queue] = append(byQueue[verdict.Queue], verdict)
		}
	}
	maps.DeleteFunc(h.told, func(number int, _ string) bool { return !owed[number] })
	var err error
	for name, verdicts := range byQueue {
		err = errors.Join(err, h.publish(ctx, name, verdicts))
	}
	if err == nil && len(owed) == 0 {
		h.announce(ctx, state)
	}
	return time.Now().Add(heraldPatience), err
}

func (h *herald) remoteOf(ctx context.Context, name string) (repo.Remote, error) {
	state, _, err := h.Commands.Watch(ctx, queue.Key{Tenant: h.key.Tenant, Name: name})
	return state.Remote, err
}

// publish writes all notes in one push. Neither the forge's API nor git waits for the other to work.
func (h *herald) publish(ctx context.Context, name string, verdicts []repository.Verdict) error {
	remote, err := h.remoteOf(ctx, name)
	if err != nil {
		return err
	}
	var lines []repo.NoteLine
	failures := map[int]error{}
	for _, verdict := range verdicts {
		lines = append(lines, verdict.Note())
		if _, told := h.told[verdict.Number]; !told && remote.Forge != "" {
			failures[verdict.Number] = h.tell(ctx, remote, verdict)
		}
	}
	noteRefusal, noteErr := h.Git.WriteNotes(ctx, remote, lines)
	if noteRefusal != "" {
		noteRefusal = "the note was refused: " + noteRefusal
	}
	done := repository.RecordPublication{Refusals: map[int]string{}}
	for _, verdict := range verdicts {
		switch failure := errors.Join(failures[verdict.Number], noteErr); {
		case failure == nil:
			done.Refusals[verdict.Number] = strings.Trim(h.told[verdict.Number]+"; "+noteRefusal, "; ")
		case time.Since(verdict.At) > repository.VerdictPatience && ctx.Err() == nil:
			done.Refusals[verdict.Number] = "it was tried for a day: " + failure.Error()
		default:
			err = failure
		}
	}
	_, recordErr := h.record(ctx, "publish_verdicts", done)
	return errors.Join(err, recordErr)
}

func (h *herald) link(verdict repository.Verdict) string {
	switch {
	case h.PublicURL == "":
		return ""
	case verdict.Run == 0:
		return h.PublicURL + "/queues/" + verdict.Queue + "/pipelines"
	}
	return fmt.Sprintf("%s/queues/%s/runs/%d", h.PublicURL, verdict.Queue, verdict.Run)
}

// tell fails only where trying again may help.
func (h *herald) tell(ctx context.Context, remote repo.Remote, verdict repository.Verdict) error {
	var refusals []string
	writes := []verdictWriter{h.setStatus}
	if verdict.PullRequest != 0 {
		writes = append(writes, h.reply)
	}
	for _, write := range writes {
		if err := h.write(ctx, remote, verdict, write); forge.IsRefusal(err) {
			refusals = append(refusals, err.Error())
		} else if err != nil {
			return err
		}
	}
	h.told[verdict.Number] = strings.Join(refusals, "; ")
	return nil
}

type verdictWriter func(context.Context, scm.Forge, repository.Verdict) error

// write leaves the last of the credential's allowance to the queues.
func (h *herald) write(ctx context.Context, remote repo.Remote, verdict repository.Verdict, write verdictWriter) error {
	if time.Now().Before(h.quietUntil) {
		return fmt.Errorf("the forge has asked for no more requests until %s", h.quietUntil.UTC().Format(time.RFC3339))
	}
	if !h.writes.affords(remote, false) {
		return errors.New("this hour's writes to the forge are spent")
	}
	adapter, err := h.Forges.Open(ctx, remote)
	if err == nil {
		h.writes.spend(remote)
		err = write(ctx, adapter, verdict)
	}
	if until, throttled := forge.ThrottledUntil(err); throttled {
		h.quietUntil = until
	}
	return err
}

func (h *herald) setStatus(ctx context.Context, adapter scm.Forge, verdict repository.Verdict) error {
	return adapter.SetStatus(ctx, forge.PullRequest{Number: verdict.PullRequest, Head: verdict.Commit}, verdict.Status(h.link(verdict)))
}

// reply keeps one comment for each pipeline. It looks for that every time, so a write with no clear answer adds no second.
func (h *herald) reply(ctx context.Context, adapter scm.Forge, verdict repository.Verdict) error {
	about, err := adapter.Repository(ctx)
	if err != nil {
		return err
	}
	dossier := forge.Dossier{Self: about.Self}
	if dossier.Pull, err = adapter.PullRequest(ctx, verdict.PullRequest); err != nil {
		return err
	}
	if dossier.Conversation, err = adapter.Conversation(ctx, dossier.Pull); err != nil {
		return err
	}
	earlier, _ := dossier.OwnComment(verdict.Signature())
	_, err = adapter.WriteComment(ctx, verdict.PullRequest, earlier.ID, verdict.Reply(h.link(verdict)))
	return err
}

// announce shows runs that are running or held as pending, while there are writes to spare. Their verdicts will follow,
// so a failure is not worth another try.
func (h *herald) announce(ctx context.Context, state repository.State) {
	shown := map[int]repository.RunState{}
	for _, run := range state.Runs.All() {
		if shown[run.Run] = run.State; run.State == repository.RunIsWaiting || h.announced[run.Run] == run.State {
			continue
		}
		remote, err := h.remoteOf(ctx, run.Queue)
		if err == nil && remote.Forge != "" && h.writes.affords(remote, true) {
			err = h.write(ctx, remote, run.Verdict(), h.setStatus)
		}
		if err != nil && ctx.Err() == nil {
			h.logger.Warn("a run is not shown as pending", "run", run.Run, "error", err)
		}
	}
	h.announced = shown
}

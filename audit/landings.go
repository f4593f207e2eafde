package audit

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/text"
)

// Landing is an export's claim that a commit was put on a target.
type Landing struct {
	Queue  string        `json:"queue"`
	Repo   string        `json:"repo"`
	Target string        `json:"target"`
	Commit repo.CommitID `json:"commit"`
	Tree   repo.TreeID   `json:"tree"`
	// Over is the head that it replaced. It is empty when a filter left the intent out.
	Over repo.CommitID `json:"over,omitempty"`
	// Waivers name the checks that let it through without having passed, with the reason for each override.
	Waivers []string `json:"waivers,omitempty"`
}

type landings struct {
	// intents has each queue's latest.
	intents map[string]queue.Intent
	found   []Landing
}

func (l *landings) note(record Record) (err error) {
	switch record.Event {
	case queue.SubmissionWasPrepared{}.EventName():
		var intent queue.Intent
		if err = json.Unmarshal(record.Payload, &intent); l.intents == nil {
			l.intents = map[string]queue.Intent{}
		}
		l.intents[record.Stream] = intent
	case queue.SubmissionWasVerified{}.EventName():
		var verified queue.SubmissionWasVerified
		err = json.Unmarshal(record.Payload, &verified)
		landing := Landing{Queue: record.Queue, Repo: record.Repo, Target: record.Target, Commit: verified.Commit, Tree: verified.Tree}
		if intent := l.intents[record.Stream]; intent.ID == verified.Submission {
			// The tree that was tested is the one that counts.
			landing.Over, landing.Tree, landing.Waivers = intent.Expected, intent.Tree, intent.Waivers()
		}
		l.found = append(l.found, landing)
	}
	if err != nil {
		return unsound("event %d of %s cannot be read: %v", record.Revision, text.Clip(record.Stream, 200), err)
	}
	return nil
}

// Git is what confirming landings needs of a repository.
type Git interface {
	Tip(ctx context.Context, remote repo.Remote) (repo.CommitID, error)
	FirstParents(ctx context.Context, remote repo.Remote, head repo.CommitID) iter.Seq2[repo.Commit, error]
}

// Discrepancy is a landing that git does not bear out.
type Discrepancy struct {
	Landing
	Problem string `json:"problem"`
}

// Confirmation is what git says of an export's landings.
type Confirmation struct {
	Confirmed int `json:"confirmed"`
	// Elsewhere counts the landings of other repositories, which were not looked at.
	Elsewhere     int           `json:"elsewhere"`
	Discrepancies []Discrepancy `json:"discrepancies"`
}

// Confirm checks that each landing's commit is on its target's first-parent chain at url, with the tested tree, above
// the head that it replaced. url may be a copy of the repository, unless the export covers several.
func Confirm(ctx context.Context, git Git, url string, all []Landing) (Confirmation, error) {
	here := slices.DeleteFunc(slices.Clone(all), func(landing Landing) bool { return landing.Repo != url })
	if len(here) == 0 {
		if slices.ContainsFunc(all, func(landing Landing) bool { return landing.Repo != all[0].Repo }) {
			return Confirmation{}, fault.New(fault.InvalidArgument, "the export has landings in several repositories, and none is spelt %s", url).
				Try("give the URL as the queue has it, or export one queue with --queue")
		}
		here = all
	}
	confirmation := Confirmation{Elsewhere: len(all) - len(here), Discrepancies: []Discrepancy{}}
	chains := map[string]map[repo.CommitID]onChain{}
	for _, landing := range here {
		if chains[landing.Target] == nil {
			var err error
			if chains[landing.Target], err = readChain(ctx, git, repo.Remote{URL: url, Target: landing.Target}); err != nil {
				return Confirmation{}, err
			}
		}
		if problem := landing.problem(chains[landing.Target]); problem != "" {
			confirmation.Discrepancies = append(confirmation.Discrepancies, Discrepancy{landing, problem})
		} else {
			confirmation.Confirmed++
		}
	}
	return confirmation, nil
}

type onChain struct {
	// depth counts from the head.
	depth int
	tree  repo.TreeID
}

func readChain(ctx context.Context, git Git, remote repo.Remote) (map[repo.CommitID]onChain, error) {
	head, err := git.Tip(ctx, remote)
	if err != nil {
		return nil, err
	}
	chain := map[repo.CommitID]onChain{}
	for commit, err := range git.FirstParents(ctx, remote, head) {
		if err != nil {
			return nil, err
		}
		chain[commit.ID] = onChain{len(chain), commit.Tree}
	}
	return chain, nil
}

func (l Landing) problem(chain map[repo.CommitID]onChain) string {
	landed, found := chain[l.Commit]
	over, foundOver := chain[l.Over]
	switch {
	case !found:
		return fmt.Sprintf("it is not on the first-parent chain of %s", l.Target)
	case landed.tree != l.Tree:
		return fmt.Sprintf("its tree is %s, and the tested one was %s", landed.tree, l.Tree)
	case l.Over != "" && (!foundOver || over.depth <= landed.depth):
		return fmt.Sprintf("it does not stand on %s, the head that it replaced", l.Over)
	}
	return ""
}

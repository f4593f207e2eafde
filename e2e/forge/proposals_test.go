package forge_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/internal/gittest"
	"github.com/interlock-mq/interlock/scm/forgetest"
	"github.com/interlock-mq/interlock/server"
)

func (s *story) awaitProposal(pull forge.PullRequest, state client.ProposalState) {
	s.t.Helper()
	s.await(fmt.Sprintf("the proposal #%d is %s", pull.Number, state), func() bool {
		proposal, _ := s.api.Proposal(s.t.Context(), app, fmt.Sprint(pull.Number))
		return proposal.State == state && proposal.Head == string(pull.Head)
	})
}

func TestAForksHeadIsCheckedOnlyOnceApprovedAndGetsAReply(t *testing.T) {
	s := newStory(t, onGitea, func(config *server.Config) { config.Runners = 1 })
	ran := filepath.Join(t.TempDir(), "ran")
	s.setUp(fmt.Sprintf("proposals: {required: true, checks: [{name: lint, command: 'echo $INTERLOCK_PROPOSAL >> %s; test ! -e gift.txt'}]}", ran))
	gift := s.ProposeFiles(forgetest.Proposal{Branch: "gift", Target: trunk, Fork: true}, gittest.Files{"gift.txt": "horse\n"})
	own := s.Propose("own")

	s.awaitComment(own, "The proposal checks passed on "+own.Head.Short())
	s.awaitProposal(gift, client.ProposalStateUntrusted)
	s.equal("what was run", string(must(os.ReadFile(ran))(t)), forge.Name(own.Number)+"\n")

	s.Review(reviewer, gift.Number, forge.Approved)
	s.awaitComment(gift, "the check lint failed")
	s.Label(reviewer, gift.Number, label)
	s.awaitItem(gift, client.ItemStateBlocked, "the proposal checks failed")

	s.Label(reviewer, own.Number, label)
	s.awaitLanding(own, forge.Merged)
	s.await("its proposal is closed", func() bool { return len(s.events("proposal.closed")) == 1 })
	s.contains("the closing", string(s.events("proposal.closed")[0].Payload), `"landed":true`)
}

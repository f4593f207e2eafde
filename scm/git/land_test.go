package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/internal/gittest"
)

func (f *fixture) inspect(commit repo.CommitID) repo.Inspection {
	f.t.Helper()
	found, err := f.client.Inspect(f.t.Context(), f.spec, commit)
	noError(f.t, err)
	return found
}

func (f *fixture) revoke() bool {
	f.t.Helper()
	revoked, err := f.client.Revoke(f.t.Context(), f.spec, permitRef)
	noError(f.t, err)
	return revoked
}

// landHeld starts a landing and returns once the hook holds it. The outcome function waits for its end.
func (f *fixture) landHeld(ctx context.Context, hook string, landing repo.Landing) (gate *gittest.Gate, outcome func() repo.PushOutcome) {
	gate = f.Hold(hook, f.spec.TargetRef())
	var (
		push   repo.Push
		err    error
		pusher conc.WaitGroup
	)
	pusher.Go(func() { push, err = f.client.Land(ctx, f.spec, landing) })
	gate.Wait()
	return gate, func() repo.PushOutcome {
		pusher.Wait()
		noError(f.t, err)
		return push.Outcome
	}
}

// landsEndToEnd takes a new branch all the way to the target.
func (f *fixture) landsEndToEnd() {
	f.t.Helper()
	noError(f.t, f.probeError())
	landing := f.candidate()
	equal(f.t, f.land(landing), repo.Push{Outcome: repo.PushAccepted})
	equal(f.t, f.inspect(landing.Commit), repo.Inspection{Head: landing.Commit, Landed: true, Tree: f.Tree("feature")})
	equal(f.t, f.Ref(permitRef), "")
	equal(f.t, f.revoke(), true)
	kept, err := f.client.DeleteRefs(f.t.Context(), f.spec, []string{repo.BranchRef(candidateBranch), permitRef})
	noError(f.t, err)
	equal(f.t, len(kept), 0)
	equal(f.t, f.Refs("refs/"), []string{"refs/heads/feature", "refs/heads/trunk"})
}

func TestLandingOnALocalRemote(t *testing.T) { setup(t).landsEndToEnd() }

func TestPublishAndLandAreHarmlessToRepeat(t *testing.T) {
	f := setup(t)
	landing := f.candidate()
	equal(t, f.publish(repo.Publication{Commit: landing.Commit, Branch: candidateBranch, Permit: permitRef}), repo.Published{Permitted: true})
	for range 2 {
		equal(t, f.replica().land(landing).Outcome, repo.PushAccepted)
	}
	equal(t, f.Head(), landing.Commit)
}

func TestPublishNeverMovesABranch(t *testing.T) {
	f := setup(t)
	publication := f.unpublished()
	f.SetRef(repo.BranchRef(candidateBranch), "trunk")
	mentions(t, f.publish(publication).Refusal, "already exists")
	equal(t, f.Ref(candidateBranch), f.Head())
	equal(t, f.Ref(permitRef), "")

	publication.Branch = "feature"
	_, err := f.client.Publish(t.Context(), f.spec, publication)
	failsWith(t, err, fault.InvalidArgument, "under interlock/")
}

func TestPublishFallsBackToTheBranchAlone(t *testing.T) {
	for name, restrict := range map[string]func(*fixture){
		"permits refused":  func(f *fixture) { f.Refuse("refs/interlock/", "branches only") },
		"permits hidden":   func(f *fixture) { f.Git("config", "receive.hideRefs", "refs/interlock") },
		"no atomic pushes": func(f *fixture) { f.Git("config", "receive.advertiseAtomic", "false") },
	} {
		t.Run(name, func(t *testing.T) {
			f := setup(t)
			restrict(f)
			publication := f.unpublished()
			for range 2 {
				equal(t, f.publish(publication), repo.Published{})
			}
			equal(t, f.Ref(candidateBranch), publication.Commit)
			landing := repo.Landing{Expected: f.Head(), Commit: publication.Commit, Permit: permitRef}
			equal(t, f.land(landing).Outcome, repo.PushRefused)
			landing.Permit = ""
			equal(t, f.land(landing).Outcome, repo.PushAccepted)
		})
	}
}

func TestCandidatesArePublishedTogetherOrNotAtAll(t *testing.T) {
	f := setup(t)
	first := f.unpublished()
	second := repo.Publication{Commit: f.Head(), Branch: "interlock/q/2-2"}
	taken := repo.Publication{Commit: first.Commit, Branch: "interlock/q/3-3"}
	f.SetRef(repo.BranchRef(taken.Branch), "trunk")

	published, err := f.client.PublishTogether(t.Context(), f.spec, []repo.Publication{first, taken})
	noError(t, err)
	equal(t, published, false)
	equal(t, []repo.CommitID{f.Ref(first.Branch), f.Ref(first.Permit), f.Ref(taken.Branch)}, []repo.CommitID{"", "", f.Head()})

	published, err = f.client.PublishTogether(t.Context(), f.spec, []repo.Publication{first, second})
	noError(t, err)
	equal(t, published, true)
	equal(t, []repo.CommitID{f.Ref(first.Branch), f.Ref(first.Permit), f.Ref(second.Branch)}, []repo.CommitID{first.Commit, first.Commit, f.Head()})
}

func TestALandingStartsOnlyTheProcessesThatTalkToTheRemote(t *testing.T) {
	f := setup(t)
	landing := f.candidate()
	calls := f.recordGit()
	equal(t, f.land(landing).Outcome, repo.PushAccepted)
	found, err := f.client.Inspect(t.Context(), f.spec, landing.Commit)
	noError(t, err)
	equal(t, found, repo.Inspection{Head: landing.Commit, Landed: true, Tree: f.Tree("trunk")})
	var verbs []string
	for _, call := range calls() {
		verbs = append(verbs, strings.Fields(call)[0])
	}
	equal(t, verbs, []string{"push", "ls-remote"})
}

func TestACommitThatTheMirrorHasLostIsFetchedAgain(t *testing.T) {
	for name, lose := range map[string]func(*fixture){
		"pruned loose": func(f *fixture) { gittest.Git(f.t, f.mirrorDir(), "prune", "--expire=now") },
		"pruned from a pack": func(f *fixture) {
			gittest.Git(f.t, f.mirrorDir(), "repack", "--geometric=2", "-d", "--quiet")
			f.publish(repo.Publication{Commit: f.Ref(candidateBranch), Branch: candidateBranch})
			gittest.Git(f.t, f.mirrorDir(), "gc", "--prune=now", "--quiet")
		},
		"deleted": func(f *fixture) { noError(f.t, os.RemoveAll(f.mirrorDir())) },
	} {
		t.Run(name, func(t *testing.T) {
			f := setup(t)
			landing := f.candidate()
			lose(f)
			calls := f.recordGit()
			equal(t, f.land(landing).Outcome, repo.PushAccepted)
			mentions(t, strings.Join(calls(), "\n"), "fetch")
		})
	}
}

func TestTwoPublishersOfOneCandidateBothSucceed(t *testing.T) {
	f := setup(t)
	publication := f.unpublished()
	gate := f.Hold("pre-receive", permitRef)
	var (
		slow      repo.Published
		err       error
		publisher conc.WaitGroup
	)
	publisher.Go(func() { slow, err = f.client.Publish(t.Context(), f.spec, publication) })
	gate.Wait()
	equal(t, f.publish(publication), repo.Published{Permitted: true})
	gate.Release()
	publisher.Wait()
	noError(t, err)
	equal(t, slow, repo.Published{Permitted: true})
}

func TestRefusalsCarryTheRemotesWords(t *testing.T) {
	f := setup(t)
	landing := f.candidate()
	f.Refuse("refs/heads/", "protected by policy")
	mentions(t, f.publish(repo.Publication{Commit: landing.Commit, Branch: "interlock/q/2-1", Permit: permitRef + "0"}).Refusal, "protected by policy")
	push := f.land(landing)
	equal(t, push.Outcome, repo.PushRefused)
	mentions(t, push.Detail, "protected by policy", "pre-receive hook declined")
	equal(t, f.Ref(permitRef), landing.Commit)
}

func TestLandRefusesToRewriteTheTarget(t *testing.T) {
	f := setup(t)
	behind := f.Branch("behind", "trunk", files{"a": "1"})
	head := f.Commit("trunk", files{"b": "1"})
	merged := f.Branch("merged", "behind", files{"b": "1"}, gittest.Merging("trunk"))
	for _, commit := range []repo.CommitID{behind, merged} {
		_, err := f.client.Land(t.Context(), f.spec, repo.Landing{Expected: head, Commit: commit})
		failsWith(t, err, fault.FailedPrecondition, "first-parent chain")
	}
	_, err := f.client.Land(t.Context(), f.spec, repo.Landing{Expected: head})
	failsWith(t, err, fault.InvalidArgument)
	equal(t, f.Head(), head)
}

func TestLandLosesItsLeaseEvenToARewind(t *testing.T) {
	f := setup(t)
	root := f.Head()
	f.Commit("trunk", files{"b": "1"})
	landing := f.candidate()
	f.SetRef("refs/heads/trunk", string(root))
	equal(t, f.land(landing).Outcome, repo.PushRefused)
	equal(t, f.inspect(landing.Commit), repo.Inspection{Head: root})
}

func TestADirectPushBeatsALandingUnderWay(t *testing.T) {
	f := setup(t)
	landing := f.candidate()
	gate, outcome := f.landHeld(t.Context(), "pre-receive", landing)
	direct := f.Commit("trunk", files{"b": "1"})
	gate.Release()
	equal(t, outcome(), repo.PushRefused)
	equal(t, f.inspect(landing.Commit), repo.Inspection{Head: direct})
}

func TestRevokingThePermitFailsAPushUnderWay(t *testing.T) {
	f := setup(t)
	landing := f.candidate()
	gate, outcome := f.landHeld(t.Context(), "pre-receive", landing)
	equal(t, f.replica().revoke(), true)
	gate.Release()
	equal(t, outcome(), repo.PushRefused)
	equal(t, f.Head(), landing.Expected)
	equal(t, f.land(landing).Outcome, repo.PushRefused)
}

func TestAPushThatIsCutOffIsUnclear(t *testing.T) {
	f := setup(t)
	landing := f.candidate()
	f.Hook("pre-receive", "echo 'fatal: Could not read from remote repository.' >&2; kill -9 $PPID")
	equal(t, f.land(landing).Outcome, repo.PushUnclear)

	hasty := f.replica()
	hasty.client.limits.push = 100 * time.Millisecond
	f.Hold("pre-receive", f.spec.TargetRef())
	push := hasty.land(landing)
	equal(t, push.Outcome, repo.PushUnclear)
	mentions(t, push.Detail, "did not answer in time")
	equal(t, f.inspect(landing.Commit).Landed, false)

	f.RemoveHook("pre-receive")
	ctx, cancel := context.WithCancel(t.Context())
	_, outcome := f.landHeld(ctx, "post-receive", landing)
	cancel()
	equal(t, outcome(), repo.PushUnclear)
	equal(t, f.inspect(landing.Commit).Landed, true)
}

func TestAnInterruptedPushDoesNotDisturbALocalRemote(t *testing.T) {
	f := setup(t)
	landing := f.candidate()
	f.client.limits.reprieve = time.Hour
	ctx, cancel := context.WithCancel(t.Context())
	gate, outcome := f.landHeld(ctx, "pre-receive", landing)
	cancel()
	gate.Release()
	equal(t, outcome(), repo.PushAccepted)
	equal(t, f.Head(), landing.Commit)
}

func TestInspectFollowsOnlyFirstParents(t *testing.T) {
	f := setup(t)
	landing := f.candidate()
	head := f.Commit("trunk", nil, gittest.Merging(string(landing.Commit)))
	equal(t, f.inspect(landing.Commit), repo.Inspection{Head: head})
	equal(t, f.inspect(nobodysCommit), repo.Inspection{Head: head})

	head = f.Branch("trunk", string(landing.Commit), files{"later": "1"})
	equal(t, f.replica().inspect(landing.Commit), repo.Inspection{Head: head, Landed: true, Tree: f.Tree("feature")})
	f.DeleteBranch("trunk")
	equal(t, f.inspect(landing.Commit), repo.Inspection{})
}

func TestRevokeIsTrueOnlyWhenThePermitIsGone(t *testing.T) {
	f := setup(t)
	f.candidate()
	f.Git("config", "uploadpack.hideRefs", "refs/interlock")
	lock := filepath.Join(f.Path, permitRef+".lock")
	writeFile(t, lock, "")
	_, err := f.client.Revoke(t.Context(), f.spec, permitRef)
	failsWith(t, err, fault.Unavailable, "locked")
	noError(t, os.Remove(lock))

	f.Refuse("refs/interlock/", "no deletions")
	equal(t, f.revoke(), false)
	f.Git("update-ref", "-d", permitRef)
	equal(t, f.revoke(), true)
}

func TestDeleteRefsTouchesOnlyOurOwn(t *testing.T) {
	f := setup(t)
	f.candidate()
	before := f.Refs("refs/")
	for _, ref := range []string{"refs/heads/trunk", "refs/heads/interlock-x", "refs/heads/interlock/*", "refs/interlock/../heads/trunk", candidateBranch} {
		_, err := f.client.DeleteRefs(t.Context(), f.spec, []string{permitRef, ref})
		failsWith(t, err, fault.InvalidArgument, "may not be deleted")
		_, err = f.client.Revoke(t.Context(), f.spec, ref)
		failsWith(t, err, fault.InvalidArgument)
	}
	equal(t, f.Refs("refs/"), before)

	f.Git("config", "receive.denyDeletes", "true")
	branch := repo.BranchRef(candidateBranch)
	kept, err := f.client.DeleteRefs(t.Context(), f.spec, []string{branch, permitRef, permitRef, branch + "-absent"})
	noError(t, err)
	equal(t, kept, []string{branch})
	equal(t, f.Ref(permitRef), "")
}

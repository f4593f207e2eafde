package forge_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/repo"
)

const head, earlier = repo.CommitID("1111111111"), repo.CommitID("0000000000")

var noon = time.Date(2025, time.March, 1, 12, 0, 0, 0, time.UTC)

func policyOf(t *testing.T, more string) policy.Policy {
	t.Helper()
	p, err := policy.Default().Amend(policy.Amendment{File: new("checks: [{name: build, producer: ci}]\n" + more)}, "admin")
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func equal(t *testing.T, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func approval(user string) forge.Review {
	return forge.Review{Author: user, Verdict: forge.Approved, Revision: head, At: noon}
}

func TestAssess(t *testing.T) {
	type dossier = forge.Dossier
	verdicts := func(reviews ...forge.Review) func(*dossier) { return func(d *dossier) { d.Reviews.Verdicts = reviews } }
	runs := func(runs ...forge.Run) func(*dossier) { return func(d *dossier) { d.HeadRuns = runs } }
	retargetedBy := func(user string) func(*dossier) {
		return func(d *dossier) { d.Conversation.Retargetings = []forge.Act{{Actor: user, At: noon.Add(time.Minute)}} }
	}
	stackedAt := func(at time.Time) func(*dossier) {
		return func(d *dossier) { d.Stack = forge.Stack{Head: earlier, PushedAt: at} }
	}
	owned := func(file string) func(*dossier) {
		return func(d *dossier) { d.Owners, d.Paths = forge.ParseCodeOwners(file), []string{"api/a.go"} }
	}
	one, built := forge.Protection{Approvals: 1}, forge.Protection{Checks: []forge.RequiredCheck{{Name: "b*"}, {Name: forge.StatusName}}}
	const unapproved = "needs 1 approval, and has 0"
	for name, c := range map[string]struct {
		rules  forge.Protection
		edit   func(*dossier)
		blocks string
	}{
		"approved": {one, func(*dossier) {}, ""},
		"a branch named like a candidate's": {built, func(d *dossier) {
			d.Pull.Branch, d.HeadRuns = "interlock/setup", []forge.Run{{Name: "build", Producer: "ci", State: forge.Passed, Branch: "interlock/setup"}}
		}, ""},
		"an approval of an earlier head": {one, verdicts(forge.Review{Author: "ann", Verdict: forge.Approved, Revision: earlier}), unapproved},
		"a reader's approval":            {one, verdicts(approval("rex")), unapproved},
		"the author's approval":          {one, verdicts(approval("Author")), unapproved},
		"a dismissed approval":           {one, verdicts(approval("ann"), forge.Review{Author: "ann", Verdict: forge.Dismissed}), unapproved},
		"one person twice":               {forge.Protection{Approvals: 2}, verdicts(approval("ann"), approval("ann")), "and has 1"},
		"a retarget":                     {one, retargetedBy("author"), unapproved},
		"the queue's own retarget":       {one, retargetedBy("bot"), unapproved},
		"an approval that is carried":    {one, func(d *dossier) { retargetedBy("bot")(d); d.Stack.Carried = []string{"ann"} }, ""},
		"none is carried by a user's":    {one, func(d *dossier) { retargetedBy("author")(d); d.Stack.Carried = []string{"ann"} }, unapproved},
		"the forge's own retarget":       {one, func(d *dossier) { d.Conversation.UnstackedAt = noon }, "since ann approved"},
		"a parent pushed before":         {one, stackedAt(noon.Add(-time.Second)), ""},
		"a parent pushed since":          {one, stackedAt(noon), unapproved},
		"a parent pushed who knows when": {one, stackedAt(time.Time{}), unapproved},
		"a branch that was put back":     {forge.Protection{LastPushApproval: true}, func(d *dossier) { d.Reviews.Pusher = "bot" }, "did not push it"},
		"an old objection":               {one, verdicts(forge.Review{Author: "bob", Verdict: forge.ChangesRequested, Revision: earlier}, approval("ann")), "requested by bob"},
		"a reader's objection":           {one, verdicts(forge.Review{Author: "rex", Verdict: forge.ChangesRequested}, approval("ann")), ""},
		"an approver who is not listed":  {forge.Protection{Approvals: 1, Approvers: []string{"bob"}}, func(*dossier) {}, "from among bob"},
		"an approver in a listed team":   {forge.Protection{Approvals: 1, ApproverTeams: []string{"org/api"}}, func(*dossier) {}, ""},
		"an unapproved fork":             {forge.Protection{}, func(d *dossier) { d.Pull.Fork, d.Reviews.Verdicts = true, nil }, "comes from a fork"},
		"approved by its pusher":         {forge.Protection{LastPushApproval: true}, func(d *dossier) { d.Reviews.Pusher = "ann" }, "did not push it"},
		"an unknown pusher":              {forge.Protection{LastPushApproval: true}, func(*dossier) {}, "did not push it"},
		"an unknown pusher, and two":     {forge.Protection{LastPushApproval: true}, verdicts(approval("ann"), approval("bob")), ""},
		"an unresolved thread":           {forge.Protection{ResolvedThreads: true}, func(d *dossier) { d.Reviews.OpenThreads = 2 }, "2 unresolved conversations"},
		"an awaited review":              {forge.Protection{RequestedReviews: true}, func(d *dossier) { d.Reviews.Awaited = []string{"bob"} }, "requested from bob"},
		"a code owner's approval":        {forge.Protection{CodeOwners: true}, owned("* @bob\n/api/ @org/api"), ""},
		"no code owner's approval":       {forge.Protection{CodeOwners: true}, owned("/api/ @org/api\n*.go @bob"), "api/a.go needs the approval"},
		"an unmet quorum": {one, func(d *dossier) {
			d.Reviews.Quorums = []forge.Quorum{{Name: "Security", Approvals: 1, Approvers: []string{"bob"}}}
		}, "the rule Security"},
		"a draft":            {one, func(d *dossier) { d.Pull.Draft = true }, "draft"},
		"a hold":             {one, func(d *dossier) { d.Pull.Labels = []string{"Do-Not-Merge"} }, "has the label"},
		"a passed head":      {built, runs(forge.Run{Name: "build", Producer: "ci", State: forge.Passed}), ""},
		"an impostor's pass": {built, runs(forge.Run{Name: "build", Producer: "author", State: forge.Passed}), "has not finished"},
		"a skipped head":     {built, runs(forge.Run{Name: "build", Producer: "ci", State: forge.Skipped}), "ended as skipped"},
		"one of two failed":  {built, runs(forge.Run{Name: "build", Producer: "ci", State: forge.Passed}, forge.Run{Name: "bench", Producer: "lab", State: forge.Failed}), "bench ended as failed"},
		"an unknown rule":    {forge.Protection{Other: []string{"deployments"}}, func(*dossier) {}, "cannot enforce: deployments"},
		"signatures":         {forge.Protection{SignedCommits: true}, func(*dossier) {}, "requires signed commits"},
		"a linear history":   {forge.Protection{LinearHistory: true}, func(*dossier) {}, "linear history"},
	} {
		d := dossier{
			Pull: forge.PullRequest{Author: "author", Head: head}, Self: "bot", Reviews: forge.Reviews{Verdicts: []forge.Review{approval("ann")}},
			Roles: map[string]forge.Role{"ann": forge.Writer, "bob": forge.Admin, "rex": forge.Reader, "Author": forge.Writer},
			Teams: map[string][]string{"org/api": {"Ann"}},
		}
		c.edit(&d)
		got := forge.Assess(d, c.rules, policyOf(t, "")).Blockers
		if c.blocks == "" && len(got) > 0 || c.blocks != "" && (len(got) != 1 || !strings.Contains(got[0].Detail, c.blocks)) {
			t.Errorf("%s: got the blockers %v, want %q", name, got, c.blocks)
		}
	}
}

func TestWithOnlyTheCandidateLayerTheForgesChecksMustBeThePolicys(t *testing.T) {
	p := policyOf(t, "pull_requests: {evidence: candidate}")
	for name, flaws := range map[string]int{"build": 0, forge.StatusName: 0, "lint": 1} {
		equal(t, name, len(forge.Assess(forge.Dossier{}, forge.Protection{Checks: []forge.RequiredCheck{{Name: name}}}, p).Blockers), flaws)
	}
}

func TestCodeOwnersPatterns(t *testing.T) {
	for pattern, paths := range map[string][2]string{
		"*.js":         {"a.js web/b.js", "a.jsx"},
		"docs/*":       {"docs/a.md", "docs/api/a.md web/docs/a.md"},
		"apps/":        {"apps/a web/apps/b/c", "apps"},
		"/build":       {"build build/logs/a", "web/build/a"},
		"**/logs":      {"logs/a web/logs/b/c", "weblogs/a"},
		"/app/[id]":    {"app/[id]/page.js", "app/i/page.js"},
		`/app/\[id\]/`: {"app/[id]/page.js", "app/i/page.js"},
	} {
		owners := forge.ParseCodeOwners("\ufeff# Owners\r\n" + pattern + " @ann # and nobody else\r\n")
		for i, wanted := range []string{"[ann]", "[]"} {
			for _, path := range strings.Fields(paths[i]) {
				var got []string
				for _, claim := range owners.Claims([]string{path}) {
					got = append(got, claim.Owners...)
				}
				equal(t, pattern+" on "+path, got, wanted)
			}
		}
	}
}

func TestDependsOn(t *testing.T) {
	const page = "https://git.example.com/team/app"
	numbers, foreign := forge.DependsOn("Fixes #1\r\ndepends-on: #2, !3 and "+page+"/pulls/4/files.\r\nDepends-On: none\n<!--\nDepends-On: #5\n-->\n"+
		"```\nDepends-On: #6\n```\nDepends-On: #2 team/lib#7 "+page+"-2/pulls/8", page)
	equal(t, "the numbers", numbers, []int{2, 3, 4})
	equal(t, "the others", foreign, []string{"team/lib#7", page + "-2/pulls/8"})
	for _, body := range []string{
		"- Depends-On: #3", "**Depends-On:** #3", "**Depends on**: `#3`", "Depends-On: [#3](" + page + "/pulls/3)",
		"Drops `<!--` from the page.\nDepends-On: #3\n<!-- a hint -->", "Run ```make```, or ``` alone.\r\nDepends-On: #3", "```sh\r\nmake\r\n```\r\nDepends-On: #3",
		"- ```sh\n  make\n  ```\n\nDepends-On: #3", "````\nDepends-On: #4\n````\nDepends-On: #3",
	} {
		numbers, foreign := forge.DependsOn(body, page)
		equal(t, body, numbers, []int{3})
		equal(t, body, len(foreign), 0)
	}
}

func TestInstructions(t *testing.T) {
	d := forge.Dossier{Self: "bot", Pull: forge.PullRequest{Author: "author", Labels: []string{"go"}}}
	for i, body := range []string{"/queue", " /Queue  Cancel \nThanks", "> /queue", "Try /queue", "/queued", "/queue priority=high", "/queue now", "/queue", "/queue retry"} {
		act := forge.Act{ID: int64(i + 1), Actor: "ann", At: noon, Outdated: i == 7}
		d.Conversation.Comments = append(d.Conversation.Comments, forge.Comment{Act: act, Body: body, Edited: i == 8})
	}
	d.Conversation.Labelings = []forge.Labeling{
		{Act: forge.Act{ID: 1, Actor: "ann", At: noon}, Label: "go", Removed: true},
		{Act: forge.Act{ID: 2, Actor: "ann", At: noon}, Label: "Go"},
		{Act: forge.Act{ID: 3, Actor: "bot", At: noon}, Label: "go", Removed: true},
	}
	var got []string
	for _, i := range d.Instructions("go", forge.Cursor{Comment: 1}, noon) {
		got = append(got, fmt.Sprintf("%s: %.24s", i.Verb, i.Refusal(d.Pull, forge.Writer)))
	}
	equal(t, "the instructions", got, []string{
		"CANCEL: ", "ENQUEUE: only the repository's ma", `ENQUEUE: "now" is not understood;`, "ENQUEUE: the pull request was pus", "RETRY: that comment has been ed", "ENQUEUE: ",
	})
	equal(t, "those from before the queue", len(d.Instructions("go", forge.Cursor{Labeling: 2}, noon.Add(time.Hour))), 0)
	for actor, followed := range map[string]bool{"author": true, "rex": false} {
		equal(t, "a reader's cancellation, as "+actor, forge.Instruction{Actor: actor, Verb: forge.Cancel}.Refusal(d.Pull, forge.Reader) == "", followed)
	}
}

func TestDriftIsOnlyWhatWeakens(t *testing.T) {
	strict := forge.Protection{Gate: forge.Gate{WeMayPush: true}, Approvals: 2, CodeOwners: true, Checks: []forge.RequiredCheck{{Name: "build"}}}
	loose := forge.Protection{Gate: forge.Gate{WeMayPush: true, ForcePushes: true}, Approvals: 1}
	equal(t, "tightening", len(forge.Drift(loose, strict, policyOf(t, ""))), 0)
	pinned := strict
	pinned.Checks = []forge.RequiredCheck{{Name: "build", Producer: "ci"}}
	equal(t, "naming a producer", len(forge.Drift(strict, pinned, policyOf(t, ""))), 0)
	equal(t, "no longer naming one", len(forge.Drift(pinned, strict, policyOf(t, ""))), 1)
	equal(t, "loosening", forge.Drift(strict, loose, policyOf(t, "")), []string{
		"it may be force-pushed", "its required approvals fell from 2 to 1", "code owners need no longer approve", "the check build is no longer required as it was",
	})
}

func TestOutsideTextStaysTextInFeedback(t *testing.T) {
	hostile := "@everyone <img src=x> [a](b)\n/merge `x` 🙂" + strings.Repeat("é", 200)
	feedback := forge.Feedback{Headline: "Failed", Reason: hostile, Details: []string{hostile}, Reply: hostile}
	comment := feedback.Comment("app", "")
	if slices.ContainsFunc([]string{"@everyone", "<img", "[a](", "\n/merge", " `x"}, func(live string) bool { return strings.Contains(comment, live) }) {
		t.Errorf("the comment has live markup: %s", comment)
	}
	if description := feedback.Status("").Description; len(description) > forge.MaxStatusBytes || strings.Contains(description, "\n") {
		t.Errorf("no forge would take the description %q", description)
	}
}

func TestFeedbackStopsBeforeGitHubsWritesAreSpent(t *testing.T) {
	var writes forge.Writes
	spendAll := func(dispensable bool) int {
		for writes.Afford(forge.GitHub, dispensable, noon) {
			writes = writes.With(noon)
		}
		return len(writes)
	}
	equal(t, "the writes for passing stages", spendAll(true), 250)
	equal(t, "the writes for outcomes", spendAll(false), 450)
	equal(t, "an hour later", writes.Afford(forge.GitHub, true, noon.Add(61*time.Minute)), true)
	equal(t, "on Gitea", writes.Afford(forge.Gitea, true, noon), true)
}

func TestOnlyAMaintainerLowersAPriority(t *testing.T) {
	asked := forge.Instruction{Actor: "ann", Priority: "normal"}
	if asked.Refusal(forge.PullRequest{}, forge.Writer) == "" || asked.Refusal(forge.PullRequest{}, forge.Maintainer) != "" {
		t.Error("a writer may set the priority normal, or a maintainer may not")
	}
}

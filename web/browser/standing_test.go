package browser_test

import (
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/internal/gittest"
	"github.com/interlock-mq/interlock/scm/forgetest"
	"github.com/interlock-mq/interlock/scm/gitlab/gitlabtest"
)

func TestARedTargetAndAFreezeWindowAreShown(t *testing.T) {
	s := newSite(t)
	s.remote.Commit("main", gittest.Files{"broken": "yes"})
	s.createQueue(client.PolicyInput{
		File:   new("{mode: serial, retries: {flake: 0}, freeze_windows: [{name: stocktaking, from: 2020-01-01, until: 2090-01-01, time_zone: UTC}]}"),
		Checks: []client.CheckInput{{Name: "test", Command: new("test ! -e broken")}},
	})
	s.push("a", "Change a")
	s.push("b", "Change b")
	s.enqueue("a", "b")
	s.signIn("/queues/app", s.token)
	s.Sees("#standing", "Freeze window: stocktaking", "Target is red")
	s.Sees(".station.bad", "main")
	s.Sees("#notices", "stocktaking", "test")
	s.FitsAPhone()
	s.open("/queues/app/items/a")
	s.Sees("#explanation", "not held against it", "Once main passes again")
	s.Sees("#explanation code", "interlock queue retry app a")
}

func TestAnItemsAttemptsAreAllThatCarriedIt(t *testing.T) {
	s := newSite(t)
	s.createQueue(client.PolicyInput{File: new("{mode: speculative, slots: 3}"), Checks: []client.CheckInput{outsideCI}})
	for _, branch := range []string{"a", "b", "c"} {
		s.push(branch, "Change "+branch)
	}
	s.enqueue("a", "b", "c")
	s.awaitItem("c", client.ItemStateSpeculating)
	// The candidates of those behind it carried it too, and its timeline names neither.
	must(s.api.RemoveItem(t.Context(), client.RemoveItemInput{Queue: "app", Item: "a"}))(t)
	s.signIn("/queues/app/items/a", s.token)
	s.Await(`document.querySelectorAll("#attempts tbody tr").length === 3`)
	s.open("/audit?event=item.admitted")
	s.Sees("#events summary", "Change c")
	s.Await(`document.querySelector('a[download][href$="&on=item.admitted"]') !== null`)
}

func TestAPullRequestLinksToItsForge(t *testing.T) {
	s := newSite(t)
	project := forgetest.NewScene(t, gitlabtest.NewStage(t, gitlabtest.Edition{}))
	must(s.api.SetSecret(t.Context(), client.SetSecretInput{Name: "forge", Value: project.Options().Secret}))(t)
	pull := project.ProposeFiles(forgetest.Proposal{Branch: "feature", Target: forgetest.Target, Title: markup}, gittest.Files{"feature": "new"})
	project.Review(forgetest.Reviewer, pull.Number, forge.Approved)

	s.signIn("/", s.token)
	for name, value := range map[string]string{"name": "app", "repo": project.Options().URL, "target": "", "check": "build=gitlab-ci", "credential": "forge"} {
		s.Fill("#create [name="+name+"]", value)
	}
	s.Choose("#create [name=tester]", "external")
	s.Press(kb.Enter)
	s.Sees(".destination", "GitLab pull requests to trunk")
	s.begin("Add")
	s.Fill("dialog [name=changes]", "#1")
	s.confirm("#1")
	s.Sees(`#line a[href="`+pull.URL+`"]`, markup)
	s.Click("#line a.change")
	s.Sees("#details", forgetest.Reviewer)
	s.Sees(`#details a[href="`+pull.URL+`"]`, "Open #1")
	s.Click("#explanation a")
	s.Sees("main", "gitlab-ci")

	project.SetDraft(forgetest.Author, pull.Number, true)
	s.open("/queues/app")
	s.Sees("#aside", "it is a draft", "Hold")
	s.Lacks(`#aside button[aria-label^="Retry"]`)
}

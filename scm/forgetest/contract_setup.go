package forgetest

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/internal/gittest"
)

func (s *Scene) protection() forge.Protection {
	s.t.Helper()
	found, err := s.Forge.Protection(s.t.Context(), Target)
	s.must(err)
	return found
}

func protection(t *testing.T, s *Scene) {
	if open := s.protection(); !open.WeMayPush || !open.OthersMayPush || !open.OthersMayMerge || open.Approvals > 0 || len(open.Other) > 0 {
		t.Errorf("got %+v for an unprotected branch", open)
	}
	want := s.Traits().Rules
	s.Protect(Target, want)
	want.Gate = forge.Gate{OthersMayMerge: true}
	equal(t, "the protection", s.protection(), want)

	s.Protect(Target, forge.Protection{Other: []string{"any"}})
	if got := s.protection(); len(got.Other) == 0 {
		t.Errorf("got %+v, want a rule that no field expresses", got)
	}
}

func protectAndRestore(t *testing.T, s *Scene) {
	for _, start := range []string{"unprotected", "protected"} {
		if start == "protected" {
			s.Protect(Target, forge.Protection{Approvals: s.Traits().Rules.Approvals})
		}
		before := s.protection()
		repository, err := s.Forge.Repository(t.Context())
		s.must(err)
		saved, err := s.Forge.SaveSettings(t.Context(), Target)
		s.must(err)

		s.must(s.Forge.Protect(t.Context(), Target))
		s.must(s.Forge.Protect(t.Context(), Target))
		want := before
		byRole := s.Traits().PushesByRole
		want.Gate = forge.Gate{WeMayPush: true, OthersMayPush: byRole, OthersMayMerge: byRole, MaintainersOnly: byRole}
		equal(t, "the protection of a branch that was "+start, s.protection(), want)
		mended, err := s.Forge.Repository(t.Context())
		s.must(err)
		equal(t, "marking is off", mended.MarkingOff, false)
		s.Push(s.queueGitURL(), s.Clone.Commit(Target, gittest.Files{start: "landed\n"}), Target)

		s.must(s.Connect(s.Options()).RestoreSettings(t.Context(), Target, saved))
		equal(t, "the restored protection of a branch that was "+start, s.protection(), before)
		restored, err := s.Forge.Repository(t.Context())
		s.must(err)
		equal(t, "the restored repository", restored, repository)
	}
}

func webhooks(t *testing.T, s *Scene) {
	const secret = "the-second-secret"
	pull := s.Propose("watched")
	var mu sync.Mutex
	var heard, heardOfRun bool
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		delivery, err := s.Forge.ReadDelivery(request.Header, body, secret)
		_, wrong := s.Forge.ReadDelivery(request.Header, body, "another")
		_, unsigned := s.Forge.ReadDelivery(http.Header{}, body, secret)
		mu.Lock()
		defer mu.Unlock()
		heard = heard || err == nil && delivery.ID != "" && delivery.PullRequest == pull.Number &&
			errors.Is(wrong, forge.ErrForgedDelivery) && errors.Is(unsigned, forge.ErrForgedDelivery)
		heardOfRun = heardOfRun || err == nil && delivery.Commit == pull.Head
	}))
	defer receiver.Close()
	listed := func() []forge.Webhook {
		hooks, err := s.Forge.Webhooks(t.Context())
		s.must(err)
		return hooks
	}

	s.must(s.Forge.SetWebhook(t.Context(), receiver.URL, "the-first-secret"))
	s.must(s.Forge.SetWebhook(t.Context(), receiver.URL, secret))
	equal(t, "the webhooks", listed(), []forge.Webhook{{URL: receiver.URL, Working: true}})
	s.Comment(Author, pull.Number, "/queue")
	Eventually(t, "a delivery names the pull request, and verifies with the right secret only", func() bool {
		mu.Lock()
		defer mu.Unlock()
		return heard
	})
	s.Report(pull.Head, pull.Branch, "build", forge.Passed)
	Eventually(t, "a delivery names the commit of a run", func() bool {
		mu.Lock()
		defer mu.Unlock()
		return heardOfRun
	})
	s.must(s.Forge.DeleteWebhook(t.Context(), receiver.URL))
	s.must(s.Forge.DeleteWebhook(t.Context(), receiver.URL))
	equal(t, "the webhooks left", len(listed()), 0)
}

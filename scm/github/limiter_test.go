package github_test

import (
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/scm/forgetest"
	"github.com/interlock-mq/interlock/scm/github/githubtest"
)

func throttledFor(t *testing.T, err error) time.Duration {
	t.Helper()
	until, throttled := forge.ThrottledUntil(err)
	if !throttled {
		t.Fatalf("got the error %v, want to be throttled", err)
	}
	return time.Until(until)
}

func TestNothingIsSentWhileARateLimitLasts(t *testing.T) {
	site, s := newScene(t, githubtest.Config{Token: true})
	pull := forge.PullRequest{Number: s.Propose("limited").Number}
	site.WithAccess(func(a *githubtest.Access) { a.Hourly.Reset, a.Writes.Limit, a.GraphQL.Limit = time.Time{}, 1, 0 })

	synctest.Test(t, func(t *testing.T) {
		adapter := site.Connect(answeredBy(site.Options(), site.ServeHTTP))
		read := func() error { _, err := adapter.PullRequest(t.Context(), pull.Number); return err }
		write := func() error { _, err := adapter.WriteComment(t.Context(), pull.Number, 0, "Hello"); return err }
		holds := func(limit string, err error, want time.Duration) {
			t.Helper()
			expect(t, "the wait for "+limit, throttledFor(t, err), want)
			sent := accessOf(site).Requests
			<-time.After(want - time.Second)
			expect(t, "the rest of the wait for "+limit, throttledFor(t, read()), time.Second)
			expect(t, "the requests during "+limit, accessOf(site).Requests, sent)
			<-time.After(time.Second)
			succeeds(t, read())
		}

		succeeds(t, write())
		holds("the secondary limit", write(), time.Minute)

		site.WithAccess(func(a *githubtest.Access) { a.Hourly.Used = a.Hourly.Limit })
		holds("the hourly limit", read(), 59*time.Minute)

		_, err := adapter.Reviews(t.Context(), pull, forge.Protection{ResolvedThreads: true})
		expect(t, "the wait for GraphQL's limit", throttledFor(t, err), time.Hour)
		succeeds(t, read())
	})
}

func TestWritesArePacedUnderTheSecondaryLimit(t *testing.T) {
	site, s := newScene(t, githubtest.Config{Token: true})
	number := s.Propose("busy").Number
	site.WithAccess(func(a *githubtest.Access) { a.Hourly.Reset = time.Time{} })
	synctest.Test(t, func(t *testing.T) {
		adapter := site.Connect(answeredBy(site.Options(), site.ServeHTTP))
		for range 2 * accessOf(site).Writes.Limit {
			must(adapter.WriteComment(t.Context(), number, 0, "Hello"))(t)
		}
	})
}

func TestASecondaryLimitWithoutAnEndBacksOff(t *testing.T) {
	site := githubtest.New(t, githubtest.Config{Token: true})
	synctest.Test(t, func(t *testing.T) {
		adapter := site.Connect(answeredBy(site.Options(), func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, `{"message": "You have exceeded a secondary rate limit."}`, http.StatusForbidden)
		}))
		for _, want := range []time.Duration{time.Minute, 2 * time.Minute, 4 * time.Minute} {
			_, err := adapter.OpenPullRequests(t.Context())
			expect(t, "the wait", throttledFor(t, err), want)
			<-time.After(want)
		}
	})
}

func TestReadingWhatHasNotChangedIsFree(t *testing.T) {
	site, s := newScene(t, githubtest.Config{})
	pull := s.Propose("polled")
	comment := func(times int) {
		for i := range times {
			site.Comment(forgetest.Author, pull.Number, fmt.Sprint("Remark ", i))
		}
	}
	heard := func() int { return len(must(s.Forge.Conversation(t.Context(), pull))(t).Comments) }

	comment(100)
	expect(t, "one full page", heard(), 100)
	comment(1)
	expect(t, "the comments once an unchanged page has a successor", heard(), 101)
	used := accessOf(site).Hourly.Used
	expect(t, "the comments on unchanged pages", heard(), 101)
	expect(t, "the allowance used", accessOf(site).Hourly.Used, used)
}

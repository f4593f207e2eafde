package bench

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/internal/gittest"
	"github.com/interlock-mq/interlock/internal/hosttest"
	"github.com/interlock-mq/interlock/scm/forgetest"
	"github.com/interlock-mq/interlock/scm/gitea/giteatest"
)

const (
	pullRequests = 20
	ciTime       = 5 * time.Second
	raceLimit    = 15 * time.Minute
	// giteaCalm is for Gitea to finish the checks of the pull requests that were just opened.
	giteaCalm = 5 * time.Second
)

var brokenPulls = []int{7, 15}

// BenchmarkGitea compares with the gitea-mq at INTERLOCK_BENCH_PEER, if one is given. See docs/performance.md.
func BenchmarkGitea(b *testing.B) {
	var peer figure
	if address := os.Getenv("INTERLOCK_BENCH_PEER"); address != "" {
		b.Run("peer", func(b *testing.B) {
			took, runs := racePeer(b, address)
			peer = figure{work: fmt.Sprintf("gitea-mq, in %d runs", runs), unit: "s", value: took.Seconds()}
			report(b, peer)
		})
	}
	for _, slots := range []int{4, 1} {
		b.Run(fmt.Sprint("slots=", slots), func(b *testing.B) {
			took, runs := raceInterlock(b, slots)
			f := figure{
				work: fmt.Sprintf("%d pull requests on Gitea with %d slots, in %d runs", pullRequests, slots, runs), unit: "s", value: took.Seconds(),
				beside: peer.work, besideValue: peer.value,
			}
			if slots > 1 && peer.work != "" {
				f.target = atMostTimes(1.0 / 3)
			}
			report(b, f)
		})
	}
}

func raceInterlock(b *testing.B, slots int) (took time.Duration, runs int64) {
	r := newRace(b)
	port, err := hosttest.ReservePort()
	must(b, err)
	defer port.Release()
	address := port.Address.String()
	in := install(b, "--listen", address, "--public-url", "http://"+address)
	_, err = in.api.SetSecret(b.Context(), client.SetSecretInput{Name: "gitea", Value: r.Options().Secret})
	must(b, err)
	w := in.createAndWatch(b, client.CreateQueueInput{Repo: r.Options().URL, Credential: new("gitea")},
		fmt.Sprintf("slots: %d\nchecks: [{name: build, producer: %s}]", slots, giteatest.CI))
	_, err = in.api.FixForge(b.Context(), client.FixForgeInput{Queue: app})
	must(b, err)
	var numbers []string
	for _, pull := range r.pulls {
		numbers = append(numbers, forge.Name(pull.Number))
	}
	return r.run(func() { w.enqueue(numbers...) })
}

func racePeer(b *testing.B, address string) (took time.Duration, runs int64) {
	r := newRace(b)
	r.stage.Grant(giteatest.SiteAdmin, "admin")
	r.stage.AllowPush(forgetest.Target, giteatest.SiteAdmin)
	r.stage.DetectMerges()
	r.stage.AddTopic("merge-queue")
	repository, err := url.Parse(r.Options().URL)
	must(b, err)
	forgetest.Eventually(b, "the peer has found the repository", func() bool {
		response, err := http.Get(address + "/repo/gitea" + repository.Path)
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	// It notices scheduled merges when it polls, or when a status turns green. Scheduling them is not counted against it.
	for _, pull := range r.pulls {
		r.stage.ScheduleMerge(forgetest.Owner, pull.Number)
	}
	return r.run(func() { r.Report(r.pulls[0].Head, "", "build", forge.Passed) })
}

// race is a repository whose pull requests are green, and a CI that tests every other branch that is pushed.
type race struct {
	*forgetest.Scene
	b     *testing.B
	stage *giteatest.Stage
	pulls []forge.PullRequest
	runs  atomic.Int64
	// landings gets each new head of the target.
	landings chan landing
}

type landing struct {
	head repo.CommitID
	at   time.Time
}

func newRace(b *testing.B) *race {
	stage := giteatest.NewStage(b)
	r := &race{Scene: forgetest.NewScene(b, stage), b: b, stage: stage, landings: make(chan landing, pullRequests)}
	names := make([]string, pullRequests)
	for i := range names {
		if names[i] = fmt.Sprint("good-", i+1); slices.Contains(brokenPulls, i+1) {
			names[i] = fmt.Sprint("broken-", i+1)
		}
		r.Clone.Branch(names[i], forgetest.Target, gittest.Files{names[i]: names[i]})
	}
	r.Clone.Git(append([]string{"push", "--quiet", r.GitURL(forgetest.Author)}, names...)...)
	for _, name := range names {
		pull := r.Read(r.Open(forgetest.Author, forgetest.Proposal{Branch: name, Target: forgetest.Target, Title: name}))
		r.Report(pull.Head, name, "build", forge.Passed)
		r.pulls = append(r.pulls, pull)
	}
	r.Protect(forgetest.Target, forge.Protection{Checks: []forge.RequiredCheck{{Name: "build"}}})

	var running conc.WaitGroup
	ci := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		var push struct{ Ref, After string }
		switch err := json.NewDecoder(request.Body).Decode(&push); {
		case err != nil:
			b.Error(err)
		case push.Ref == repo.BranchRef(forgetest.Target):
			r.landings <- landing{repo.CommitID(push.After), time.Now()}
		case strings.Trim(push.After, "0") != "":
			running.Go(func() { r.test(repo.CommitID(push.After)) })
		}
	}))
	b.Cleanup(running.Wait)
	b.Cleanup(ci.Close)
	stage.TellOfPushes(ci.URL)
	return r
}

func (r *race) test(commit repo.CommitID) {
	ended := time.After(ciTime)
	r.runs.Add(1)
	r.Report(commit, "", "build", forge.Running)
	verdict := forge.Passed
	if r.count(commit, "broken-") > 0 {
		verdict = forge.Failed
	}
	<-ended
	r.Report(commit, "", "build", verdict)
}

func (r *race) count(commit repo.CommitID, prefix string) int {
	return len(slices.DeleteFunc(r.stage.Files(commit), func(name string) bool { return !strings.HasPrefix(name, prefix) }))
}

// run times from the start until Gitea tells of a head that has every good pull request.
func (r *race) run(start func()) (took time.Duration, runs int64) {
	<-time.After(giteaCalm)
	began, giveUp := time.Now(), time.After(raceLimit)
	start()
	for {
		select {
		case landed := <-r.landings:
			if r.count(landed.head, "broken-") > 0 {
				r.b.Fatalf("a broken pull request has landed, in %s", landed.head)
			}
			if r.count(landed.head, "good-") == pullRequests-len(brokenPulls) {
				return landed.at.Sub(began), r.runs.Load()
			}
		case <-giveUp:
			r.b.Fatalf("not all had landed after %s", raceLimit)
		}
	}
}

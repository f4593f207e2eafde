package bench

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/enablement"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/internal/gittest"
	"github.com/interlock-mq/interlock/internal/queuetest"
	"github.com/interlock-mq/interlock/server"
	"github.com/interlock-mq/interlock/server/datadir"
)

const (
	commitsPerChange = 100
	lookups          = 4000
	lookupsPerWalk   = 200

	leastTimesFasterThanGit = 50
	mostTimesTheShortOne    = 2
)

// toggledQueue is a queue whose enablement changed at every hundredth commit of a real repository.
type toggledQueue struct {
	*queuetest.Queue
	remote  *gittest.Remote
	commits []string
	// unasked are the places of the commits not asked about yet, in random order.
	unasked []int
	times   []time.Duration
}

// BenchmarkLookup asks a real server about commits of a long and a short history by turns, and times git in between.
func BenchmarkLookup(b *testing.B) {
	s := newSite(b)
	log := queuetest.New(b, 1, queuetest.Into(b, s.log))
	long, short := newToggledQueue(b, log, "long", 100_000), newToggledQueue(b, log, "short", 10_000)
	api := s.serve(b)
	first := long.lookUp(b, api)
	short.lookUp(b, api)

	var walks []time.Duration
	for i := range lookups {
		if i%lookupsPerWalk == 0 {
			began := time.Now()
			long.remote.Git("merge-base", "--is-ancestor", long.commits[0], long.commits[len(long.commits)-1])
			walks = append(walks, time.Since(began))
		}
		long.times, short.times = append(long.times, long.lookUp(b, api)), append(short.times, short.lookUp(b, api))
	}
	faster, growth := median(walks)/median(long.times), median(long.times)/median(short.times)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(long.times), "long-ms")
	b.ReportMetric(median(walks), "git-ms")
	b.ReportMetric(faster, "x-faster")
	b.ReportMetric(median(short.times), "short-ms")
	b.ReportMetric(growth, "x-short")
	b.ReportMetric(slices.Sorted(slices.Values(long.times))[lookups*99/100].Seconds()*1000, "long-p99-ms")
	b.ReportMetric(first.Seconds(), "first-s")
	b.Logf("%.0f times as fast as git (at least %d); %.2f times the short history's time (at most %d)", faster, leastTimesFasterThanGit, growth, mostTimesTheShortOne)
}

// importHistory merges a side branch of two commits in every ten. It returns the commits, oldest first.
func importHistory(remote *gittest.Remote, count int) []string {
	var stream strings.Builder
	for n := 1; n <= count; n++ {
		fmt.Fprintf(&stream, "commit refs/heads/main\nmark :%d\ncommitter a <a@example.com> %d +0000\ndata 0\n", n, 1_000_000_000+60*n)
		if n%10 == 0 {
			fmt.Fprintf(&stream, "from :%d\nmerge :%d\n", n-3, n-1)
		}
		fmt.Fprintf(&stream, "\nget-mark :%d\n", n)
	}
	commits := strings.Fields(remote.GitWithInput(stream.String(), "fast-import", "--quiet"))
	remote.Git("commit-graph", "write", "--reachable")
	return commits
}

func newToggledQueue(b *testing.B, log *queuetest.History, name string, commits int) *toggledQueue {
	q := &toggledQueue{
		Queue:  &queuetest.Queue{History: log, Key: queue.Key{Tenant: access.DefaultTenant, Name: name}},
		remote: gittest.NewEmptyRemote(b, "main"), unasked: rand.New(rand.NewPCG(1, 0)).Perm(commits),
	}
	q.commits = importHistory(q.remote, commits)
	rules, err := policy.Default().Amend(policy.Amendment{Checks: []policy.Check{{Name: "unit", Command: "true"}}}, queuetest.Operator)
	must(b, err)
	q.Decide(queuetest.Operator, "create_queue", queue.Create{Definition: queue.Created{
		ID: name, Name: name, Remote: q.remote.Spec(), Repository: "localhost/" + name, Head: repo.CommitID(q.commits[0]), Policy: rules, PolicyDigest: rules.Digest(),
	}})
	for i := commitsPerChange - 1; i < commits; i += commitsPerChange {
		version := q.State.Enablement.Version
		q.Decide(queuetest.Operator, "set_enablement", queue.ChangeEnablement{
			EnablementRequest: queue.EnablementRequest{State: []enablement.State{enablement.Disabled, enablement.Enabled}[version%2], Version: version},
			Capture:           queue.Capture{Observation: queue.Observation{Known: q.State.Head, Head: repo.CommitID(q.commits[i])}, At: q.Now},
		})
	}
	return q
}

type endpoint struct{ url, token string }

func (s *site) serve(b *testing.B) (api endpoint) {
	ready, ended := make(chan string, 1), make(chan error, 1)
	config := server.Config{
		DataDir: b.TempDir(), Listen: "127.0.0.1:0", DatabaseURL: s.pool.Config().ConnString(), PollInterval: 5 * time.Second,
		Logger: s.logger, Ready: func(url string) { ready <- url },
	}
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		ended <- server.Run(ctx, config)
		close(ready)
	}()
	b.Cleanup(func() { stop(); must(b, <-ended) })
	if api.url = <-ready; api.url == "" {
		b.Fatal("the server did not start")
	}
	token, err := datadir.Dir(config.DataDir).ReadAdminToken()
	must(b, err)
	api.token = token
	return api
}

const statusQuery = `query($queue: String!, $uri: String) {
	queueStatus(queue: $queue, changeUri: $uri) { enablement { state effectiveFromCommitUri version changedAtMs } operationalState }
}`

// lookUp times one request for a commit that has not been asked about, and checks the answer.
func (q *toggledQueue) lookUp(b *testing.B, api endpoint) time.Duration {
	place := q.unasked[0]
	q.unasked = q.unasked[1:]
	variables := map[string]string{"queue": q.Key.Name, "uri": q.State.Place().URI(repo.CommitID(q.commits[place]))}
	body := queuetest.JSON(b, map[string]any{"query": statusQuery, "variables": variables})
	request, err := http.NewRequestWithContext(b.Context(), http.MethodPost, api.url+"/graphql", strings.NewReader(body))
	must(b, err)
	request.Header = http.Header{"Authorization": {"Bearer " + api.token}, "Content-Type": {"application/json"}}

	began := time.Now()
	response, err := http.DefaultClient.Do(request)
	must(b, err)
	said, err := io.ReadAll(response.Body)
	took := time.Since(began)
	must(b, err)
	must(b, response.Body.Close())

	var answer struct {
		Data struct {
			QueueStatus struct{ Enablement struct{ Version int } }
		}
	}
	if want := 1 + (place+1)/commitsPerChange; json.Unmarshal(said, &answer) != nil || answer.Data.QueueStatus.Enablement.Version != want {
		b.Fatalf("commit %d: got %s, want version %d", place, bytes.TrimSpace(said), want)
	}
	return took
}

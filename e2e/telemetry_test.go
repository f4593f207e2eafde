package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/interlock-mq/interlock/internal/gittest"
)

func (s *server) metrics() string {
	s.t.Helper()
	response, err := web.Get(regexp.MustCompile(`http://[\d.:]+/metrics`).FindString(s.serverLog()))
	must(s.t, err)
	body, err := io.ReadAll(response.Body)
	must(s.t, err)
	must(s.t, response.Body.Close())
	return string(body)
}

func TestALandingShowsInMetricsAndTraces(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	var spans strings.Builder
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		_, _ = io.Copy(&spans, r.Body)
	}))
	t.Cleanup(collector.Close)
	s := start(t, withFlags("--metrics-listen", "127.0.0.1:0"), withEnv("OTEL_EXPORTER_OTLP_ENDPOINT="+collector.URL))
	q := s.newQueueWithPolicy(externalPolicy)
	q.propose("a", "b")
	q.awaitItem("a", "VALIDATING")
	moved := q.remote.Commit("main", gittest.Files{"direct.txt": "by hand"})
	await(t, "the target's move to be seen", func() bool { return q.state().Head == moved })
	q.pass("a")

	var metrics string
	for _, sample := range []string{
		"depth{} 1", "wait_seconds_count{} 1", "batch_size_sum{} 1", "stale_total{} 1", "speculation_waste_total{} 1", "submit_unknown_total{} 0",
		`submit_total{queue="app",state="VERIFIED",tenant="default"} 1`, `health{health="HEALTHY",queue="app",tenant="default"} 1`, "replicas 1",
	} {
		// An event is counted only after it can be read.
		await(t, "the metrics to have "+sample, func() bool {
			metrics = strings.ReplaceAll(s.metrics(), q.name, "app")
			return strings.Contains(metrics, "\nmerge_queue_"+strings.Replace(sample, "{}", `{queue="app",tenant="default"}`, 1)+"\n")
		})
	}
	rules, manual := readFile(t, "../docs/alerts.yaml"), readFile(t, "../docs/operations.md")
	for _, name := range regexp.MustCompile(`merge_queue_\w+`).FindAllString(rules+manual, -1) {
		mentions(t, "the metrics", metrics, "# TYPE "+name+" ")
	}
	for _, alert := range regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(rules, -1) {
		mentions(t, "the manual", manual, "| "+alert[1]+" |")
	}

	s.stop()
	mu.Lock()
	defer mu.Unlock()
	mentions(t, "the spans", spans.String(), "graphql", "decide enqueue", "land candidate", "git push", q.name)
	omits(t, "the spans", spans.String(), s.token, q.remote.Path)
}

func TestTheDoctorFindsWhatTheOwnerHasNotNoticed(t *testing.T) {
	t.Parallel()
	q := start(t, withoutPolling).newQueueWithPolicy(externalPolicy)
	q.propose("a", "b")
	q.awaitItem("a", "VALIDATING")
	q.do("doctor")
	q.try("freeze").exits(0)
	q.tryReport(candidate{Commit: q.remote.Ref("a"), Branch: "a"}, "ci", "pass")

	q.remote.Commit("main", gittest.Files{"direct.txt": "by hand"})
	q.remote.DeleteBranch("b")

	mentions(t, "the findings", q.try("doctor").exits(1).stdout, "is built over", "b is queued at", "on the change's own head")
}

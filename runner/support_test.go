package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/interlock-mq/interlock/domain/work"
)

const patience = 2 * time.Minute

var errDown = errors.New("the server is down")

// server is a Source in memory.
type server struct {
	jobs     chan work.Job
	results  chan work.Result
	released chan work.Claim
	// cancelled ends every Watch.
	cancelled chan struct{}
	paths     []string
	// answer, when set, decides what the named method returns. Write stores its data first, as if the reply were lost.
	answer func(ctx context.Context, method string) error
	// isSpent, when set, says which keys have served a claim that is over.
	isSpent func(key string) bool

	mu     sync.Mutex
	output map[work.Claim][]byte
}

func newServer() *server {
	return &server{
		jobs: make(chan work.Job, 8), results: make(chan work.Result, 8), released: make(chan work.Claim, 8),
		cancelled: make(chan struct{}), output: map[work.Claim][]byte{},
	}
}

func (s *server) call(ctx context.Context, method string) error {
	if s.answer == nil {
		return ctx.Err()
	}
	return cmp.Or(ctx.Err(), s.answer(ctx, method))
}

func (s *server) Claim(ctx context.Context, key string) (work.Job, error) {
	if s.isSpent != nil && s.isSpent(key) {
		return work.Job{}, work.ErrClaimOver
	}
	if err := s.call(ctx, "Claim"); err != nil {
		return work.Job{}, err
	}
	select {
	case job := <-s.jobs:
		return job, nil
	case <-ctx.Done():
		return work.Job{}, ctx.Err()
	}
}

func (s *server) Checkout(ctx context.Context, _ work.Job, dir string) ([]string, error) {
	if err := s.call(ctx, "Checkout"); err != nil {
		return nil, err
	}
	return s.paths, os.WriteFile(filepath.Join(dir, "README"), nil, 0o600)
}

func (s *server) Renew(ctx context.Context, _ work.Claim) error { return s.call(ctx, "Renew") }

func (s *server) Watch(ctx context.Context, _ work.Claim) error {
	if err := s.call(ctx, "Watch"); err != nil {
		return err
	}
	select {
	case <-s.cancelled:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *server) Write(ctx context.Context, claim work.Claim, offset int64, output []byte) error {
	s.mu.Lock()
	s.output[claim] = append(s.output[claim][:offset], output...)
	s.mu.Unlock()
	return s.call(ctx, "Write")
}

func (s *server) Report(ctx context.Context, _ work.Claim, result work.Result) error {
	err := s.call(ctx, "Report")
	if err == nil {
		s.results <- result
	}
	return err
}

func (s *server) Release(ctx context.Context, claim work.Claim) error {
	err := s.call(ctx, "Release")
	if err == nil {
		s.released <- claim
	}
	return err
}

func (s *server) printed(job work.Job) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return string(s.output[job.Claim])
}

// check runs a job and returns its result, with the output that was stored by then.
func (s *server) check(t *testing.T, job work.Job) (work.Result, string) {
	t.Helper()
	s.jobs <- job
	result := receive(t, s.results)
	return result, s.printed(job)
}

// startLingering starts a check that never ends by itself, and returns the process id of a child of it.
func (s *server) startLingering(t *testing.T) (child int) {
	t.Helper()
	job := newJob(`trap "" TERM INT HUP; sleep 600 & echo $!; wait`)
	s.jobs <- job
	eventually(t, "the output is streamed", func() bool { return s.printed(job) != "" })
	return parsePID(t, s.printed(job))
}

func newJob(command string) work.Job {
	return work.Job{Claim: work.Claim{Tenant: "default", Queue: "main", Lease: command}, Check: "test", Command: command, Timeout: time.Hour}
}

func newRunner(t *testing.T, source Source) runner {
	t.Helper()
	return runner{Options: Options{Source: source, Slots: 1, Dir: t.TempDir()}, limits: limits{lease: time.Hour, checkout: time.Hour}}
}

// serve returns a function that shuts the runner down and waits for it.
func serve(t *testing.T, r runner) (shutDown func()) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	go func() { ended <- r.run(ctx) }()
	shutDown = sync.OnceFunc(func() {
		cancel()
		must(t, receive(t, ended))
	})
	t.Cleanup(shutDown)
	return shutDown
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func receive[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(patience):
		t.Fatalf("gave up waiting for a %T", value)
	}
	return value
}

func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	deadline := time.After(patience)
	for !condition() {
		select {
		case <-deadline:
			t.Fatalf("gave up waiting until %s", what)
		case <-time.After(5 * time.Millisecond):
		}
	}
}

func parsePID(t *testing.T, text string) (pid int) {
	t.Helper()
	_, err := fmt.Sscan(text, &pid)
	must(t, err)
	return pid
}

func wantGone(t *testing.T, pid int) {
	t.Helper()
	eventually(t, "the check's child is gone", func() bool {
		if stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)); err == nil {
			return strings.Contains(string(stat), ") Z ")
		}
		state, err := exec.Command("ps", "-o", "stat=", "-p", strconv.Itoa(pid)).Output()
		return err != nil || strings.HasPrefix(string(state), "Z")
	})
}

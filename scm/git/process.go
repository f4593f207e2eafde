package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"go.opentelemetry.io/otel/trace"
)

const (
	// exitGrace is how long git gets to remove its lock files after SIGTERM.
	exitGrace      = 2 * time.Second
	maxStderrBytes = 64 << 10
)

// errTimedOut is one of our own time limits running out, as opposed to the caller's.
var errTimedOut = errors.New("timed out")

// setting is one value of git's configuration.
type setting struct{ key, value string }

// command is one run of git.
type command struct {
	args  []string
	stdin string
	// source and sink, unless nil, stand in for stdin and the result's stdout, for what is too large to hold.
	source io.Reader
	sink   io.Writer
	// gitDir is the repository. With neither gitDir nor workDir, git runs outside any.
	gitDir string
	// workDir is where git starts, and the work tree when gitDir is set as well.
	workDir string
	env     []string
	config  []setting
	// limit defaults to that for local work.
	limit time.Duration
	// silence, unless zero, ends git when it writes nothing to standard error for so long.
	silence time.Duration
	// reprieve is how long git may go on undisturbed once it has been interrupted.
	reprieve time.Duration
}

// result is what a git process left behind.
type result struct {
	stdout, stderr string
	// exit is -1 when a signal ended git.
	exit int
	// interrupted is why we ended git: errTimedOut or the context's error.
	interrupted error
}

func (r result) succeeded() bool { return r.exit == 0 && r.interrupted == nil }

// failure describes a local command that did not succeed.
func (r result) failure(verb string) error {
	if r.interrupted != nil {
		return fmt.Errorf("git %s: %w", verb, r.interrupted)
	}
	return fmt.Errorf("git %s: exit status %d: %s", verb, r.exit, lastWords(r.stderr))
}

// baseEnv shuts out the configuration of the user and the system. Without HOME there is no .netrc either.
func baseEnv() []string {
	env := []string{
		"LC_ALL=C", "TZ=UTC",
		"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_ATTR_NOSYSTEM=1",
		"GIT_TERMINAL_PROMPT=0", "GIT_NO_REPLACE_OBJECTS=1",
		"GIT_ALLOW_PROTOCOL=file:git:http:https:ssh",
		"GIT_DEFAULT_HASH=sha1", "GIT_DEFAULT_REF_FORMAT=files",
	}
	for _, name := range []string{
		"PATH", "http_proxy", "https_proxy", "all_proxy", "no_proxy", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY",
		"GIT_SSL_CAINFO", "GIT_SSL_CAPATH", "GIT_PROXY_SSL_CAINFO", "SSL_CERT_FILE", "SSL_CERT_DIR",
	} {
		if value := os.Getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	// Git's own curl does not read OpenSSL's variables when it is built on another TLS library.
	for gits, general := range map[string]string{"GIT_SSL_CAINFO": "SSL_CERT_FILE", "GIT_SSL_CAPATH": "SSL_CERT_DIR"} {
		if value := os.Getenv(general); value != "" && os.Getenv(gits) == "" {
			env = append(env, gits+"="+value)
		}
	}
	return env
}

// environment passes settings by GIT_CONFIG_COUNT, which git removes before it starts the other end of a local
// connection: a local remote's own hooks still run.
func (c *Client) environment(cmd command) []string {
	env := slices.Concat(c.env, cmd.env)
	switch {
	case cmd.gitDir != "" && cmd.workDir != "":
		env = append(env, "GIT_DIR="+cmd.gitDir, "GIT_WORK_TREE="+cmd.workDir)
	case cmd.workDir == "":
		env = append(env, "GIT_DIR="+cmp.Or(cmd.gitDir, os.DevNull))
	}
	config := append([]setting{{"core.hooksPath", os.DevNull}, {"core.fsmonitor", "false"}}, cmd.config...)
	for i, s := range config {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, s.key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, s.value))
	}
	return append(env, "GIT_CONFIG_COUNT="+strconv.Itoa(len(config)))
}

// run returns an error only when git could not be started.
func (c *Client) run(ctx context.Context, cmd command) (result, error) {
	// Polling would drown all else, so git shows only within another's trace.
	_, span := trace.SpanFromContext(ctx).TracerProvider().Tracer("interlock/git").Start(ctx, "git "+cmd.args[0])
	defer span.End()
	bounded, stop := context.WithTimeout(ctx, cmp.Or(cmd.limit, c.limits.local))
	defer stop()
	stdout, stderr := &whole{sink: cmd.sink}, &tail{}
	if cmd.silence > 0 {
		watchdog := time.AfterFunc(cmd.silence, stop)
		defer watchdog.Stop()
		stderr.onWrite = func() { watchdog.Reset(cmd.silence) }
	}
	process := exec.CommandContext(bounded, c.program, cmd.args...)
	process.Dir, process.Env = cmp.Or(cmd.workDir, "/"), c.environment(cmd)
	process.Stdout, process.Stderr = stdout, stderr
	if cmd.stdin != "" {
		process.Stdin = strings.NewReader(cmd.stdin)
	}
	if cmd.source != nil {
		process.Stdin = cmd.source
	}
	// A session of its own is a process group to end together, and has no terminal to prompt on.
	process.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	var terminating *time.Timer
	process.Cancel = func() error {
		terminating = time.AfterFunc(cmd.reprieve, func() { _ = syscall.Kill(-process.Process.Pid, syscall.SIGTERM) })
		return nil
	}
	process.WaitDelay = cmd.reprieve + exitGrace
	if err := process.Start(); err != nil {
		if ctx.Err() == nil && bounded.Err() != nil {
			return result{exit: -1, interrupted: errTimedOut}, nil
		}
		return result{}, fmt.Errorf("start git %s: %w", cmd.args[0], err)
	}
	err := process.Wait()
	if terminating != nil {
		terminating.Stop()
	}
	res := result{stdout: stdout.text.String(), stderr: string(stderr.text), exit: process.ProcessState.ExitCode()}
	switch {
	case err != nil && bounded.Err() != nil:
		_ = syscall.Kill(-process.Process.Pid, syscall.SIGKILL) // Fails when SIGTERM was enough.
		res.interrupted = cmp.Or(ctx.Err(), errTimedOut)
	case !stdout.ended:
		// Something that git started outlived it and kept the pipe open. Half a list must not pass for the whole.
		res.interrupted = errTimedOut
	}
	return res, nil
}

// output runs a local command that has to succeed.
func (c *Client) output(ctx context.Context, cmd command) (string, error) {
	res, err := c.run(ctx, cmd)
	if err != nil {
		return "", err
	}
	if !res.succeeded() {
		return "", res.failure(cmd.args[0])
	}
	return res.stdout, nil
}

// whole keeps a stream, and knows whether it saw the end.
type whole struct {
	text bytes.Buffer
	// sink, unless nil, gets the stream instead.
	sink  io.Writer
	ended bool
}

func (w *whole) Write(p []byte) (int, error) { return w.text.Write(p) }

// ReadFrom is what os/exec copies a pipe with.
func (w *whole) ReadFrom(r io.Reader) (int64, error) {
	n, err := io.Copy(cmp.Or(w.sink, io.Writer(&w.text)), r)
	w.ended = err == nil
	return n, err
}

// tail keeps the end of a stream, so that a talkative remote cannot fill our memory.
type tail struct {
	text    []byte
	onWrite func()
}

func (t *tail) Write(p []byte) (int, error) {
	if t.onWrite != nil {
		t.onWrite()
	}
	t.text = append(t.text, p...)
	t.text = t.text[max(0, len(t.text)-maxStderrBytes):]
	return len(p), nil
}

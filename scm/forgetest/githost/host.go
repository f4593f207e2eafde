// Package githost has what the stand-ins for forges share: real git repositories served over HTTP, whose pushes a
// stand-in can refuse and watch, and the arithmetic of pages and rate limits.
package githost

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/interlock-mq/interlock/internal/gittest"
)

// Rules are a stand-in's part in serving git. The host holds no lock while it calls them.
type Rules struct {
	// SignIn returns whose credential this is, or nothing if it is not good.
	SignIn func(user, password string) (login string)
	// Refuse returns why a push may not move a branch, or nothing. One refusal turns away the whole push.
	Refuse func(Push) (reason string)
	// Pushed hears of each branch that a push moved, before the pusher does.
	Pushed func(Push)
}

// Host serves git's smart HTTP protocol. Whoever signs in may read, and only branches and tags can be pushed.
type Host struct {
	t     testing.TB
	rules Rules

	mu           sync.Mutex
	repositories map[string]*Repository
}

// New makes a host without repositories.
func New(t testing.TB, rules Rules) *Host {
	return &Host{t: t, rules: rules, repositories: map[string]*Repository{}}
}

// Create serves a new repository at /<name> and /<name>.git. Its default branch has one commit.
func (h *Host) Create(name, target string) *Repository {
	h.t.Helper()
	return h.add(name, gittest.NewRemoteOn(h.t, target))
}

// Fork serves a copy of a repository's branches under another name.
func (h *Host) Fork(name string, parent *Repository) *Repository {
	h.t.Helper()
	remote := gittest.NewEmptyRemote(h.t, parent.Target)
	remote.Git("fetch", "--quiet", parent.Path, "+refs/heads/*:refs/heads/*")
	return h.add(name, remote)
}

func (h *Host) add(name string, remote *gittest.Remote) *Repository {
	remote.Hook("pre-receive", preReceive)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.repositories[name] = &Repository{Name: name, Path: remote.Path, Target: remote.Target, t: h.t}
	return h.repositories[name]
}

// Serve answers a request if it is git's, and reports whether it was.
func (h *Host) Serve(w http.ResponseWriter, request *http.Request) bool {
	name, service, advertise := route(request)
	if service != "git-upload-pack" && service != "git-receive-pack" {
		return false
	}
	h.mu.Lock()
	repository := h.repositories[name]
	h.mu.Unlock()
	user, password, _ := request.BasicAuth()
	switch login := h.rules.SignIn(user, password); {
	case login == "":
		w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
		http.Error(w, "Authentication failed", http.StatusUnauthorized)
	case repository == nil:
		http.Error(w, "Repository not found", http.StatusNotFound)
	default:
		if err := h.run(w, request, Push{Repository: repository, User: login}, service, advertise); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	}
	return true
}

func route(request *http.Request) (name, service string, advertise bool) {
	name, advertise = strings.CutSuffix(request.URL.Path, "/info/refs")
	service = request.URL.Query().Get("service")
	if last := strings.LastIndex(name, "/"); !advertise && last >= 0 {
		name, service = name[:last], name[last+1:]
	}
	return strings.TrimSuffix(strings.TrimPrefix(name, "/"), ".git"), service, advertise
}

// run holds git's answer back until the rules have heard of the push.
func (h *Host) run(w http.ResponseWriter, request *http.Request, by Push, service string, advertise bool) (err error) {
	var answer bytes.Buffer
	cmd := exec.Command("git", "-c", "receive.autoGC=false", "-c", "receive.denyDeleteCurrent=refuse", "-c", "receive.advertisePushOptions",
		"-c", "receive.hideRefs=refs", "-c", "receive.hideRefs=!refs/heads", "-c", "receive.hideRefs=!refs/tags",
		"-c", "uploadpack.allowAnySHA1InWant", "-c", "uploadpack.allowFilter",
		strings.TrimPrefix(service, "git-"), "--stateless-rpc", by.Repository.Path)
	cmd.Env = append(gittest.Env(), "GIT_PROTOCOL="+request.Header.Get("Git-Protocol"))
	cmd.Stdin, cmd.Stdout = request.Body, &answer
	if request.Header.Get("Content-Encoding") == "gzip" {
		if cmd.Stdin, err = gzip.NewReader(request.Body); err != nil {
			return err
		}
	}
	kind := "result"
	switch {
	case advertise:
		kind, cmd.Args = "advertisement", append(cmd.Args, "--advertise-refs")
		fmt.Fprintf(&answer, "%04x# service=%s\n0000", len(service)+15, service)
		err = cmd.Run()
	case service == "git-receive-pack":
		err = h.receive(cmd, by)
	default:
		err = cmd.Run()
	}
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/x-"+service+"-"+kind)
	_, _ = io.Copy(w, &answer) // The client may have left.
	return nil
}

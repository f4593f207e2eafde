// Package git does Interlock's work on repositories by running the git program.
//
// Each tenant and URL has a bare mirror, which is only a cache: commits are fetched by id when they are missing,
// candidates are built there without a checkout, and only Prune removes anything. What a remote holds now is always
// read from the remote. See docs/git.md for the behaviour that users see.
package git

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/scm/egress"
)

// The oldest git that has merge-tree --write-tree with everything we need of it.
const oldestMajor, oldestMinor = 2, 39

// Secrets holds credentials by name.
type Secrets interface {
	Get(ctx context.Context, tenant, name string) ([]byte, error)
}

// Options configure a Client.
type Options struct {
	// Dir holds the mirrors and known_hosts. It is made if it is missing.
	Dir string
	// Secrets may be nil when no remote names a credential.
	Secrets Secrets
	// ForgeCredential signs in to a remote that is on a forge, whose secret may be no password at all.
	ForgeCredential func(context.Context, repo.Remote) (forge.GitCredential, error)
	// Tenants, unless nil, keeps each remote to its tenant's loans.
	Tenants egress.Tenants
	// Committer makes every new commit. It is part of their ids, so all replicas must agree on it.
	Committer repo.Person
}

// timeLimits bound each kind of git process.
type timeLimits struct {
	// answer is for listing a remote's refs.
	answer time.Duration
	push   time.Duration
	local  time.Duration
	// transfer is for work that grows with the repository: a fetch, a repack, a checkout, a whole build.
	transfer time.Duration
	// silence ends a fetch that reports no progress.
	silence time.Duration
	// reprieve lets an interrupted push to a local remote finish. Our signal would reach the remote's own git, and
	// one that comes just as it takes a lock leaves the lock behind, which stops every later push.
	reprieve time.Duration
}

// Client runs git. It is safe for concurrent use.
type Client struct {
	dir             string
	program         string
	secrets         Secrets
	tenants         egress.Tenants
	forgeCredential func(context.Context, repo.Remote) (forge.GitCredential, error)
	committer       repo.Person
	env             []string
	// home and agent belong to the server's user, for SSH alone.
	home, agent string
	limits      timeLimits
	memory      memory

	mu      sync.Mutex
	mirrors map[string]*mirrorLocks
}

// New checks that git is installed and recent enough.
func New(options Options) (*Client, error) {
	if options.Dir == "" {
		return nil, fault.New(fault.InvalidArgument, "no folder was given for git mirrors")
	}
	dir, err := filepath.Abs(options.Dir)
	if err != nil {
		return nil, fmt.Errorf("locate the folder for git mirrors: %w", err)
	}
	program, err := exec.LookPath("git")
	if err != nil {
		return nil, fault.New(fault.FailedPrecondition, "git is not installed").
			Try("install git %d.%d or later and put it on the PATH", oldestMajor, oldestMinor).Because(err)
	}
	c := &Client{
		dir:             dir,
		program:         program,
		secrets:         options.Secrets,
		tenants:         options.Tenants,
		forgeCredential: options.ForgeCredential,
		committer:       cleanPerson(options.Committer, repo.Person{Name: "Interlock", Email: "interlock@localhost"}),
		env:             baseEnv(),
		home:            os.Getenv("HOME"),
		agent:           os.Getenv("SSH_AUTH_SOCK"),
		limits: timeLimits{
			answer: 20 * time.Second, push: 2 * time.Minute, local: 5 * time.Minute,
			transfer: time.Hour, silence: 3 * time.Minute, reprieve: time.Second,
		},
		memory:  newMemory(),
		mirrors: map[string]*mirrorLocks{},
	}
	if err := c.checkVersion(); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, privateDir); err != nil {
		return nil, fmt.Errorf("make the folder for git mirrors: %w", err)
	}
	c.sweepScratch()
	return c, nil
}

func (c *Client) checkVersion() error {
	out, err := c.output(context.Background(), command{args: []string{"version"}})
	if err != nil {
		return err
	}
	var major, minor int
	if _, err := fmt.Sscanf(out, "git version %d.%d", &major, &minor); err != nil {
		return fmt.Errorf("read git's version from %q: %w", out, err)
	}
	if major < oldestMajor || major == oldestMajor && minor < oldestMinor {
		return fault.New(fault.FailedPrecondition, "git %d.%d is too old", major, minor).
			Try("install git %d.%d or later", oldestMajor, oldestMinor)
	}
	return nil
}

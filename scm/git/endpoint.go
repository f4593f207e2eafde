package git

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/repo"
)

// endpoint is a remote repository and the means to reach it.
type endpoint struct {
	client *Client
	where  location
	tenant string
	// secret names the credential, or is empty.
	secret string
	// onForge is the queue's remote, when that is on a forge.
	onForge *repo.Remote
	// forLanding spares it the wait for a collection.
	forLanding bool
}

func (c *Client) endpoint(remote repo.Remote) (endpoint, error) {
	where, err := parseLocation(remote.URL)
	if err != nil {
		return endpoint{}, err
	}
	if err := checkTarget(remote); err != nil {
		return endpoint{}, err
	}
	e := endpoint{client: c, where: where, tenant: remote.Tenant, secret: remote.Credential}
	if remote.Forge != "" && c.forgeCredential != nil {
		e.onForge = &remote
	}
	return e, nil
}

// reply is the result of a command that talked to the remote. Its raw output is for matching, never for showing.
type reply struct {
	result
	key credential
}

// said is git's last words, safe to show.
func (r reply) said() string { return lastWords(r.key.redact(r.stderr)) }

// talk runs a command with the endpoint's credential. It returns an error only when git never started.
func (e endpoint) talk(ctx context.Context, cmd command) (reply, error) {
	held, err := e.admit(ctx, cmd)
	if err != nil {
		return reply{}, err
	}
	cmd.config, cmd.env = slices.Concat(cmd.config, held.config), slices.Concat(cmd.env, held.env)
	key, err := e.loadCredential(ctx)
	if err != nil {
		return reply{}, err
	}
	release, err := e.signIn(&cmd, key, held)
	if err != nil {
		return reply{}, err
	}
	defer release()
	res, err := e.client.run(ctx, cmd)
	return reply{result: res, key: key}, err
}

var (
	signInFailed = regexp.MustCompile(`Authentication failed|could not read (Username|Password)|returned error: 401` +
		`|Permission denied \(|Too many authentication failures`)
	accessDenied = regexp.MustCompile(`(?i)returned error: 403|permission to .* denied|access denied|not allowed to` +
		`|read[- ]only|not authorized|permission denied for|service not enabled`)
	noRepository = regexp.MustCompile(`(?i)does not appear to be a git repository|repository ('.*' )?not found` +
		`|is this a git repository|not a git repository|invalid gitfile|could not be found|repository not exported`)
)

// diagnose turns a failed exchange into an error for the user. Whatever it does not recognize is worth a retry.
func (e endpoint) diagnose(r reply) error {
	switch {
	case errors.Is(r.interrupted, errTimedOut):
		return fault.New(fault.Unavailable, "%s did not answer in time", e.where).
			Try("check the URL, and that the server's machine can reach it")
	case r.interrupted != nil:
		return fmt.Errorf("talk to %s: %w", e.where, r.interrupted)
	case containsAny(r.stderr, "REMOTE HOST IDENTIFICATION HAS CHANGED", "REVOKED HOST KEY"):
		return fault.New(fault.FailedPrecondition, "the SSH host key of %s has changed", e.where.host).
			Try("if its owner confirms the new key, remove the old one from %s and from the server user's ~/.ssh/known_hosts",
				e.client.knownHosts())
	case strings.Contains(r.stderr, "dubious ownership"):
		return fault.New(fault.PermissionDenied, "%s belongs to another user, whose hooks git will not run as the server's user", e.where).
			Try("run the server as the repository's owner, change the owner, or reach it by SSH as the owner")
	case containsAny(r.stderr, "mismatched algorithms", "support this repository's hash algorithm"):
		return e.unsupportedHash()
	case signInFailed.MatchString(r.stderr):
		return e.signInFailure(r)
	case noRepository.MatchString(r.stderr):
		return fault.New(fault.NotFound, "there is no git repository at %s: %s", e.where, r.said()).
			Try("check the URL; a private repository also looks absent to someone who may not read it")
	case accessDenied.MatchString(r.stderr):
		return fault.New(fault.PermissionDenied, "%s denied access: %s", e.where, r.said()).
			Try("use a credential that may read from and push to the repository")
	case strings.Contains(r.stderr, "certificate"):
		return fault.New(fault.Unavailable, "cannot trust %s: %s", e.where, r.said()).
			Try("for a private certificate authority, start the server with GIT_SSL_CAINFO naming its certificate")
	}
	return fault.New(fault.Unavailable, "cannot reach %s: %s", e.where, r.said()).
		Try("check the URL, and that the server's machine can reach it")
}

func (e endpoint) signInFailure(r reply) error {
	switch {
	case e.secret == "":
		return fault.New(fault.PermissionDenied, "%s needs a credential: %s", e.where, r.said()).
			Try("store a token, user:password or SSH private key as a secret, and name that secret as the credential")
	case strings.Contains(r.stderr, "could not read "):
		return fault.New(fault.PermissionDenied, "%s redirects to another host, which is not given the credential: %s", e.where, r.said()).
			Try("use the URL that it redirects to")
	}
	return fault.New(fault.PermissionDenied, "%s did not accept the credential %q: %s", e.where, e.secret, r.said()).
		Try("check that the secret is current and has access to the repository; an SSH key must have no passphrase")
}

func (e endpoint) unsupportedHash() error {
	return fault.New(fault.FailedPrecondition, "%s uses SHA-256 object ids, which Interlock does not support", e.where).
		Try("use a repository in git's SHA-1 object format")
}

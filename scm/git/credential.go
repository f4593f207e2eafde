package git

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/interlock-mq/interlock/domain/fault"
)

// tokenUser goes with a bare token. GitHub requires this name, and other forges take any.
const tokenUser = "x-access-token"

// credentialHelper answers git from the environment, which keeps the secret out of argument lists and files.
const credentialHelper = `!f() { if [ "$1" = get ]; then ` +
	`printf 'username=%s\npassword=%s\n' "$INTERLOCK_GIT_USER" "$INTERLOCK_GIT_PASSWORD"; fi; }; f`

// credential is a private key, a user and password, or nothing.
type credential struct {
	privateKey     string
	user, password string
}

func (e endpoint) loadCredential(ctx context.Context) (credential, error) {
	if e.secret == "" {
		return credential{}, nil
	}
	if e.onForge != nil && e.where.isHTTP() {
		key, err := e.client.forgeCredential(ctx, *e.onForge)
		return credential{user: key.User, password: key.Password}, err
	}
	text, err := e.client.secret(ctx, e.tenant, e.secret)
	if err != nil {
		return credential{}, err
	}
	isKey := strings.HasPrefix(text, "-----BEGIN ") && strings.Contains(text, "PRIVATE KEY-----")
	switch {
	case !e.where.isHTTP() && e.where.scheme != "ssh":
		return credential{}, nil
	case isKey && e.where.isHTTP():
		return credential{}, e.unfitSecret("is an SSH key", "store a token or user:password, or use the repository's SSH URL")
	case isKey:
		return credential{privateKey: text + "\n"}, nil
	case e.where.scheme == "ssh":
		return credential{}, e.unfitSecret("is not an SSH private key", "store a private key, or use the repository's HTTPS URL")
	case text == "" || strings.ContainsFunc(text, unicode.IsControl):
		return credential{}, e.unfitSecret("is not one line of text", "store a token or user:password")
	}
	if user, password, ok := strings.Cut(text, ":"); ok {
		return credential{user: user, password: password}, nil
	}
	return credential{user: cmp.Or(e.where.user, tokenUser), password: text}, nil
}

// secret returns a secret's text, however an editor saved it.
func (c *Client) secret(ctx context.Context, tenant, name string) (string, error) {
	if c.secrets == nil {
		return "", fault.New(fault.FailedPrecondition, "the secret %q cannot be read: this server keeps no secrets", name)
	}
	value, err := c.secrets.Get(ctx, tenant, name)
	if err != nil {
		return "", fmt.Errorf("read the secret %q: %w", name, err)
	}
	return strings.TrimSpace(strings.ReplaceAll(strings.TrimPrefix(string(value), "\uFEFF"), "\r\n", "\n")), nil
}

func (e endpoint) unfitSecret(flaw, advice string) error {
	return fault.New(fault.FailedPrecondition, "the secret %q %s, so it cannot sign in to %s", e.secret, flaw, e.where).Try("%s", advice)
}

// redact hides the secret, should a remote repeat it.
func (c credential) redact(text string) string {
	// Some forges take a token as the user, with no password or a fixed word.
	secret := c.password
	if secret == "" || secret == "x-oauth-basic" {
		secret = c.user
	}
	if secret == "" {
		return text
	}
	header := base64.StdEncoding.EncodeToString([]byte(c.user + ":" + c.password))
	return strings.NewReplacer(header, "[secret]", secret, "[secret]").Replace(text)
}

// signIn adds the means of signing in to a command. The caller runs release once git has ended.
func (e endpoint) signIn(cmd *command, key credential, held leash) (release func(), err error) {
	release = func() {}
	if key.user != "" || key.password != "" {
		// Unlike an extra header, a helper is asked anew for the host that a redirect leads to, and this one is
		// configured for the remote's host alone.
		cmd.config = append(cmd.config, setting{"credential." + e.where.scheme + "://" + e.where.host + ".helper", credentialHelper})
		cmd.env = append(cmd.env, "INTERLOCK_GIT_USER="+key.user, "INTERLOCK_GIT_PASSWORD="+key.password)
	}
	keyFile := ""
	if key.privateKey != "" {
		var dir string
		if dir, release, err = e.client.scratch(); err != nil {
			return nil, err
		}
		keyFile = filepath.Join(dir, "key")
		if err := os.WriteFile(keyFile, []byte(key.privateKey), privateFile); err != nil {
			release()
			return nil, fmt.Errorf("hand the key to ssh: %w", err)
		}
	} else if e.where.scheme == "ssh" && e.client.agent != "" && !held.anonymous {
		cmd.env = append(cmd.env, "SSH_AUTH_SOCK="+e.client.agent)
	}
	// Set for every scheme, because a tree can send git-lfs to an SSH server.
	cmd.env = append(cmd.env, "GIT_SSH_VARIANT=ssh", "GIT_SSH_COMMAND="+e.client.sshCommand(keyFile, held))
	return release, nil
}

func (c *Client) knownHosts() string { return filepath.Join(c.dir, "known_hosts") }

// sshCommand is a shell command, to which git adds the host as an argument.
func (c *Client) sshCommand(keyFile string, held leash) string {
	// ssh adds new hosts to the first file and only reads the second.
	usersHosts := filepath.Join(cmp.Or(c.home, "~"), ".ssh", "known_hosts")
	options := []string{
		"BatchMode=yes", "StrictHostKeyChecking=accept-new", "UpdateHostKeys=no", "HashKnownHosts=no",
		"UserKnownHostsFile=" + sshPath(c.knownHosts()) + " " + sshPath(usersHosts),
		"ConnectTimeout=15", "ServerAliveInterval=15", "ServerAliveCountMax=4",
		// A shared connection would outlive the call, and keep a cancelled push going.
		"ControlPath=none", "ForwardAgent=no",
	}
	line := "ssh"
	if keyFile != "" {
		// The user's configuration could offer other keys, and a queue must have the rights of its own key only.
		line += " -F " + os.DevNull
		options = append(options, "IdentityFile="+sshPath(keyFile), "IdentitiesOnly=yes", "IdentityAgent=none")
	} else if held.anonymous {
		line += " -F " + os.DevNull
		options = append(options, "PubkeyAuthentication=no")
	}
	for _, option := range append(options, held.ssh...) {
		line += " -o '" + strings.ReplaceAll(option, "'", `'\''`) + "'"
	}
	return line
}

func sshPath(path string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%").Replace(path) + `"`
}

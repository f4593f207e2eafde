package git

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sourcegraph/conc"

	"github.com/interlock-mq/interlock/domain/fault"
)

// sshServer is a real sshd on loopback that admits one key.
type sshServer struct {
	hostKey, userKey string
	address          net.Addr
}

func newKey(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "key")
	noError(t, exec.CommandContext(t.Context(), "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path).Run())
	return path
}

// overSSH starts sshd for each connection, as inetd would, so that there is no race for a free port.
func (f *fixture) overSSH() sshServer {
	t := f.t
	program, err := exec.LookPath("sshd")
	if err != nil {
		program = "/usr/sbin/sshd"
	}
	if !exists(program) {
		t.Fatal("this test needs sshd: install the OpenSSH server")
	}
	if os.Geteuid() == 0 {
		// sshd insists on this folder when it runs as root, and only its service makes it.
		noError(t, os.MkdirAll("/run/sshd", 0o755))
	}
	listener := listen(t)
	server := sshServer{hostKey: newKey(t), userKey: newKey(t), address: listener.Addr()}
	config := filepath.Join(t.TempDir(), "sshd_config")
	writeFile(t, config, fmt.Sprintf("HostKey %s\nAuthorizedKeysFile %s.pub\nStrictModes no\nAuthenticationMethods publickey\n"+
		"KexAlgorithms curve25519-sha256\nPermitUserRC no\nSetEnv GIT_CONFIG_GLOBAL=/dev/null\n", server.hostKey, server.userKey))

	var sessions conc.WaitGroup
	sessions.Go(func() {
		for {
			connection, err := listener.Accept()
			if err != nil {
				return
			}
			sessions.Go(func() { serveSSH(t, program, config, connection.(*net.TCPConn)) })
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		sessions.Wait()
	})
	me, err := user.Current()
	noError(t, err)
	f.client.home, f.client.agent = t.TempDir(), ""
	f.spec.URL = fmt.Sprintf("ssh://%s@%s%s", me.Username, server.address, f.Path)
	f.spec.Credential, f.secrets["key"] = "key", readFile(t, server.userKey)
	return server
}

func serveSSH(t *testing.T, program, config string, connection *net.TCPConn) {
	defer func() { _ = connection.Close() }()
	socket, err := connection.File()
	if err != nil {
		t.Error(err)
		return
	}
	defer func() { _ = socket.Close() }()
	sshd := exec.CommandContext(t.Context(), program, "-i", "-e", "-f", config)
	sshd.Stdin, sshd.Stdout = socket, socket
	_ = sshd.Run() // It reports a failure whenever the client hangs up.
}

func TestLandingOverSSHLeavesTheKeyNowhere(t *testing.T) {
	f := setup(t)
	f.overSSH()
	key := f.secrets["key"]
	f.secrets["key"] = "\uFEFF" + strings.ReplaceAll(strings.TrimSpace(key), "\n", "\r\n")
	f.landsEndToEnd()
	holdsNowhere(t, f.client.dir, strings.Split(key, "\n")[2])
}

func TestProbeTellsSSHFailuresApart(t *testing.T) {
	f := setup(t)
	server := f.overSSH()
	f.spec.URL += "/absent"
	failsWith(t, f.probeError(), fault.NotFound, "no git repository")
	f.secrets["key"] = readFile(t, newKey(t))
	failsWith(t, f.probeError(), fault.PermissionDenied, `did not accept the credential "key"`)
	f.secrets["key"] = readFile(t, server.userKey+".pub")
	failsWith(t, f.probeError(), fault.FailedPrecondition, "not an SSH private key")
}

func TestAChangedHostKeyIsRefused(t *testing.T) {
	f := setup(t)
	server := f.overSSH()
	noError(t, f.probeError())
	writeFile(t, server.hostKey, readFile(t, newKey(t)))
	noError(t, os.Remove(server.hostKey+".pub"))
	failsWith(t, f.probeError(), fault.FailedPrecondition, "host key", "has changed", f.client.knownHosts())

	// What the server's user knows about a host counts too.
	writeFile(t, filepath.Join(f.client.home, ".ssh", "known_hosts"), readFile(t, f.client.knownHosts()))
	noError(t, os.Remove(f.client.knownHosts()))
	failsWith(t, f.probeError(), fault.FailedPrecondition, "has changed")
}

func TestTheUsersAgentServesOnlyRemotesWithoutACredential(t *testing.T) {
	f := setup(t)
	server := f.overSSH()
	// A socket's path has to be shorter than a test's own folder may be.
	dir, err := os.MkdirTemp("", "agent")
	noError(t, err)
	t.Cleanup(func() { noError(t, os.RemoveAll(dir)) })
	f.client.agent = filepath.Join(dir, "socket")
	agent := exec.CommandContext(t.Context(), "ssh-agent", "-D", "-a", f.client.agent)
	greeting, err := agent.StdoutPipe()
	noError(t, err)
	noError(t, agent.Start())
	t.Cleanup(func() { _ = agent.Wait() })
	_, err = bufio.NewReader(greeting).ReadString('\n')
	noError(t, err)
	add := exec.CommandContext(t.Context(), "ssh-add", server.userKey)
	add.Env = []string{"SSH_AUTH_SOCK=" + f.client.agent}
	noError(t, add.Run())

	f.secrets["key"] = readFile(t, newKey(t))
	failsWith(t, f.probeError(), fault.PermissionDenied)
	f.spec.Credential = ""
	noError(t, f.probeError())
}

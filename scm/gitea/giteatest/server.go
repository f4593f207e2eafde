// Package giteatest runs a real Gitea for the tests of one binary, and gives each test a repository on it.
// TestMain calls Stop when the tests are over.
//
// With INTERLOCK_TEST_GITEA_URL it uses a throwaway Gitea that is running already, so that another program can share it.
// That one must be new, but for the administrator site-admin with the password a-password-for-tests.
package giteatest

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/interlock-mq/interlock/internal/hosttest"
	"github.com/interlock-mq/interlock/scm/forgetest"
)

// The users besides forgetest's.
const (
	// Bot is whom the queue signs in as, and CI who reports statuses.
	Bot = "queue-bot"
	CI  = "ci"

	// SiteAdmin administers all of Gitea.
	SiteAdmin = "site-admin"

	password = "a-password-for-tests"
)

const configuration = `RUN_USER = %[1]s
RUN_MODE = prod
WORK_PATH = %[2]s
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[3]d
ROOT_URL = http://127.0.0.1:%[3]d/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 60000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$10$50
[queue]
TYPE = channel
[indexer]
ISSUE_INDEXER_TYPE = db
[webhook]
ALLOWED_HOST_LIST = loopback
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[log]
LEVEL = Warn
`

// server is the Gitea of one test binary.
type server struct {
	url, dir string
	program  string
	account  *syscall.Credential
	process  *exec.Cmd
	tokens   map[string]string
	stages   atomic.Int64
}

var (
	running atomic.Pointer[server]
	shared  = sync.OnceValues(start)
)

// Stop ends Gitea, if a test started it, and removes its files.
func Stop() {
	s := running.Swap(nil)
	if s == nil {
		return
	}
	if s.process != nil {
		_ = syscall.Kill(-s.process.Process.Pid, syscall.SIGKILL)
		_ = s.process.Wait()
	}
	_ = os.RemoveAll(s.dir)
}

// locate finds what scripts/install-gitea installed, from any package's folder.
func locate() (string, error) {
	if program := os.Getenv("INTERLOCK_TEST_GITEA"); program != "" {
		return program, nil
	}
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if found, _ := filepath.Glob(filepath.Join(dir, ".tools", "gitea-*", "bin", "gitea")); len(found) > 0 {
			return found[len(found)-1], nil
		}
	}
	return "", errors.New("the tests need Gitea: run scripts/install-gitea")
}

func start() (*server, error) {
	s := &server{tokens: map[string]string{}, url: strings.TrimSuffix(os.Getenv("INTERLOCK_TEST_GITEA_URL"), "/")}
	if s.url != "" {
		return s, s.addUsers()
	}
	var err error
	if s.dir, err = os.MkdirTemp("", "interlock-gitea-"); err != nil {
		return nil, err
	}
	running.Store(s)
	port, err := hosttest.ReservePort()
	if err != nil {
		return nil, err
	}
	defer port.Release()
	if err := s.prepare(port.Address); err != nil {
		return nil, err
	}
	for _, args := range [][]string{
		{"migrate"},
		{"admin", "user", "create", "--admin", "--must-change-password=false", "--username", SiteAdmin, "--password", password, "--email", SiteAdmin + "@example.com"},
	} {
		if said, err := s.command(args...).CombinedOutput(); err != nil {
			return nil, fmt.Errorf("gitea %s: %w\n%s", args[0], err, said)
		}
	}
	if err := s.serve(); err != nil {
		return nil, err
	}
	return s, s.addUsers()
}

// prepare fills the folder. Gitea refuses to run as root, and nobody may be unable to reach the program where it is.
func (s *server) prepare(address *net.TCPAddr) error {
	program, err := locate()
	if err != nil {
		return err
	}
	account, err := user.Current()
	if s.program = program; err == nil && os.Geteuid() == 0 {
		if account, err = user.Lookup("nobody"); err != nil {
			return err
		}
		uid, _ := strconv.Atoi(account.Uid)
		gid, _ := strconv.Atoi(account.Gid)
		s.account, s.program = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, filepath.Join(s.dir, "gitea")
		err = errors.Join(exec.Command("cp", program, s.program).Run(), os.Chmod(s.program, 0o755), os.Chown(s.dir, uid, gid))
	}
	if err != nil {
		return err
	}
	s.url = "http://" + address.String()
	file := filepath.Join(s.dir, "app.ini")
	err = os.WriteFile(file, fmt.Appendf(nil, configuration, account.Username, s.dir, address.Port), 0o600)
	if err == nil && s.account != nil {
		err = os.Chown(file, int(s.account.Uid), int(s.account.Gid))
	}
	return err
}

func (s *server) command(args ...string) *exec.Cmd {
	cmd := exec.Command(s.program, append([]string{"--config", filepath.Join(s.dir, "app.ini")}, args...)...)
	name := "nobody"
	if current, err := user.Current(); err == nil && s.account == nil {
		name = current.Username
	}
	// Every push runs the program three more times, as hooks, and most of a short run goes on collecting garbage.
	cmd.Dir, cmd.Env = s.dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.dir, "USER=" + name, "GOGC=400"}
	// Linux shares the processors out by session, and the servers under test give every git process one of its own.
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: s.account, Setsid: true}
	dieWithParent(cmd.SysProcAttr)
	return cmd
}

func (s *server) serve() error {
	log, err := os.Create(filepath.Join(s.dir, "web.log"))
	if err != nil {
		return err
	}
	web := s.command("web")
	web.Stdout, web.Stderr = log, log
	if err := errors.Join(web.Start(), log.Close()); err != nil {
		return err
	}
	s.process = web
	tick := time.NewTicker(100 * time.Millisecond)
	defer tick.Stop()
	for giveUp := time.Now().Add(3 * time.Minute); time.Now().Before(giveUp); <-tick.C {
		if response, err := http.Get(s.url + "/api/healthz"); err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK {
			return nil
		}
	}
	said, _ := os.ReadFile(log.Name())
	return fmt.Errorf("gitea did not start:\n%s", said)
}

func (s *server) addUsers() error {
	for _, name := range []string{forgetest.Owner, forgetest.Author, forgetest.Reviewer, forgetest.Colleague, forgetest.Visitor, Bot, CI} {
		scopes := cmp.Or(map[string]string{Bot: "write:repository write:issue read:user read:organization"}[name], "all")
		var token struct{ SHA1 string }
		err := errors.Join(
			s.request(SiteAdmin, "POST /admin/users", object{"username": name, "password": password, "email": name + "@example.com", "must_change_password": false}, nil),
			s.request(name, "POST /users/"+name+"/tokens", object{"name": "tests", "scopes": strings.Fields(scopes)}, &token),
		)
		if err != nil {
			return err
		}
		s.tokens[name] = token.SHA1
	}
	return nil
}

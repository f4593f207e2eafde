//go:build install

package main

import (
	"bytes"
	"os"
	"os/exec"
	accounts "os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/interlock-mq/interlock/internal/gittest"
)

// user runs commands in an empty home outside the checkout, whose bin/ is first on PATH.
type user struct {
	t    *testing.T
	home string
	// account is nil for whoever runs the tests.
	account *syscall.Credential
}

func thisUser(t *testing.T) user {
	t.Helper()
	// Unlike t.TempDir, this lies beneath no folder that would keep another user out.
	home, err := os.MkdirTemp("", "interlock-install-")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(home)) })
	return user{t: t, home: home}
}

// ordinaryUser is whoever runs the tests, or nobody in the place of root.
func ordinaryUser(t *testing.T) user {
	t.Helper()
	u := thisUser(t)
	if os.Geteuid() != 0 {
		return u
	}
	nobody, err := accounts.Lookup("nobody")
	must(t, err)
	uid, err := strconv.Atoi(nobody.Uid)
	must(t, err)
	gid, err := strconv.Atoi(nobody.Gid)
	must(t, err)
	must(t, os.Chown(u.home, uid, gid))
	u.account = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	return u
}

func (u user) command(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(u.t.Context(), name, args...)
	cmd.Dir, cmd.SysProcAttr = u.home, &syscall.SysProcAttr{Credential: u.account}
	cmd.Env = append(gittest.Env(),
		"HOME="+u.home,
		"PATH="+filepath.Join(u.home, "bin")+":"+os.Getenv("PATH"),
		"INTERLOCK_POSTGRES_BIN="+os.Getenv("INTERLOCK_POSTGRES_BIN"),
	)
	return cmd
}

// output ends the test if cmd fails.
func (u user) output(cmd *exec.Cmd) string {
	u.t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		u.t.Fatalf("%s: %v\n%s%s", cmd, err, stdout, &stderr)
	}
	return strings.TrimSpace(string(stdout))
}

func (u user) sh(script string, args ...string) string {
	u.t.Helper()
	return u.output(u.command("sh", append([]string{"-ec", script, "sh"}, args...)...))
}

// download copies home a file that the user may not be allowed to read.
func (u user) download(path string) {
	u.t.Helper()
	content, err := os.ReadFile(path)
	must(u.t, err)
	save := u.command("sh", "-c", `cat >"$0"`, filepath.Base(path))
	save.Stdin = bytes.NewReader(content)
	u.output(save)
}

// complete returns what bash offers for a line, having loaded script.
func (u user) complete(script, line string) string {
	u.t.Helper()
	// scripts/install-dependencies looks for bash-completion in the same places.
	const pressTab = `
		for prefix in /usr /usr/local /opt/homebrew; do
			library=$prefix/share/bash-completion/bash_completion
			[[ -f $library ]] && break
		done
		source "$library" && source "$0" || exit
		[[ $(complete -p interlock) =~ -F\ ([^ ]+) ]] || exit
		completer=${BASH_REMATCH[1]}
		COMP_LINE=$1 COMP_POINT=${#1} COMP_WORDS=($1)
		[[ $1 == *' ' ]] && COMP_WORDS+=('')
		COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
		$completer
		echo "${COMPREPLY[@]}"`
	return u.output(u.command("bash", "-c", pressTab, script, line))
}

package privatedb

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestRecoversFromKills(t *testing.T) {
	t.Parallel()
	cases := []struct {
		name string
		// signal reaches the postmaster just before its parent is killed.
		signal syscall.Signal
	}{
		{"of the parent", 0},
		{"of both", syscall.SIGKILL},
		{"of the parent, with an orphan that stays", syscall.SIGSTOP},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			first := startParent(t, dir)
			first.wantNoteFrom(t, insertNote)
			orphan := postmasterPID(t, dir)
			must(t, syscall.Kill(orphan, c.signal))
			first.kill(t)

			wantNote(t, start(t, dir).URL())
			if running(orphan) {
				t.Errorf("the earlier postmaster, %d, still runs", orphan)
			}
		})
	}
}

func TestStopsAnOrphanThatNoSignalReached(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	orphan := start(t, dir)
	writeNote(t, orphan.URL())
	wantNote(t, start(t, dir).URL())
	<-orphan.Done()
}

func TestReportsAndRecoversFromTheDeathOfPostgres(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	server := start(t, dir)
	writeNote(t, server.URL())
	must(t, server.Err())

	must(t, syscall.Kill(postmasterPID(t, dir), syscall.SIGKILL))
	<-server.Done()
	must(t, server.Stop(t.Context()))
	if err := server.Err(); err == nil || !strings.Contains(err.Error(), "killed") {
		t.Errorf("Err is %v, want it to name the kill", err)
	}
	wantNote(t, start(t, dir).URL())
}

func TestRecoversFromAKillDuringInitdb(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	first := startParent(t, dir)
	eventually(t, "initdb is under way", func() bool {
		begun, err := filepath.Glob(filepath.Join(dir, clusterName, "*", "global", "pg_control"))
		must(t, err)
		return len(begun) > 0
	})
	first.kill(t)

	url := start(t, dir).URL()
	writeNote(t, url)
	wantNote(t, url)
}

// startBystander runs a process as Postgres's own user, which Postgres would take for a live postmaster.
func startBystander(t *testing.T, dir string) *exec.Cmd {
	t.Helper()
	root, err := os.OpenRoot(filepath.Join(dir, clusterName))
	must(t, err)
	defer func() { must(t, root.Close()) }()
	account, err := chooseAccount(root)
	must(t, err)

	bystander := exec.Command("sleep", "600")
	bystander.SysProcAttr = &syscall.SysProcAttr{Credential: account}
	must(t, bystander.Start())
	t.Cleanup(func() { _, _ = bystander.Process.Kill(), bystander.Wait() })
	for _, file := range []string{pidFileName, socketName + ".lock"} {
		must(t, root.WriteFile(file, fmt.Appendln(nil, bystander.Process.Pid), 0o644))
	}
	return bystander
}

func wantUntouched(t *testing.T, bystander *exec.Cmd) {
	t.Helper()
	must(t, bystander.Process.Kill())
	_ = bystander.Wait()
	if got := bystander.ProcessState.String(); got != "signal: killed" {
		t.Errorf("the bystander ended with %q before the test killed it", got)
	}
}

func TestSparesAProcessThatReusesThePID(t *testing.T) {
	t.Parallel()
	dir := stoppedWithNote(t)
	bystander := startBystander(t, dir)

	cluster, err := openCluster(Options{Dir: dir})
	must(t, err)
	file, err := os.Open(filepath.Join(dir, lockName))
	must(t, err)
	if cluster.stopOrphan(&runLock{file}) {
		t.Error("the bystander was taken for an orphan")
	}
	must(t, file.Close())
	must(t, cluster.close())

	wantNote(t, start(t, dir).URL())
	wantUntouched(t, bystander)
}

func TestSparesThePostgresOfAnotherFolder(t *testing.T) {
	t.Parallel()
	dir, otherDir := stoppedWithNote(t), stoppedWithNote(t)
	other := start(t, otherDir)
	copied, err := os.ReadFile(dataFile(otherDir, "postmaster.pid"))
	must(t, err)
	must(t, os.WriteFile(dataFile(dir, "postmaster.pid"), copied, 0o644))

	wantNote(t, start(t, dir).URL())
	wantNote(t, other.URL())
}

func TestStartsOverATornPIDFile(t *testing.T) {
	t.Parallel()
	dir := stoppedWithNote(t)
	must(t, os.WriteFile(dataFile(dir, "postmaster.pid"), nil, 0o644))
	wantNote(t, start(t, dir).URL())
}

func TestLeavesAPostgresStartedByHandAlone(t *testing.T) {
	t.Parallel()
	dir := stoppedWithNote(t)
	cluster, err := openCluster(Options{Dir: dir})
	must(t, err)
	defer func() { must(t, cluster.close()) }()
	major, err := cluster.dataVersion()
	must(t, err)
	binaries, err := findBinaries(t.Context(), major, dir)
	must(t, err)

	byHand := exec.Command(binaries.postgres(), "-D", cluster.route.server+"/"+dataName, "-k", cluster.route.server, "-h", "")
	byHand.Dir, byHand.Env, byHand.ExtraFiles = "/", postgresEnvironment(), []*os.File{cluster.folder}
	byHand.SysProcAttr = &syscall.SysProcAttr{Credential: cluster.account}
	must(t, byHand.Start())
	defer func() { _, _ = byHand.Process.Signal(syscall.SIGINT), byHand.Wait() }()
	eventually(t, "Postgres is ready", func() bool { return cluster.readPIDFile().ready })

	wantRefusal(t, dir, "did not start", fmt.Sprintf("kill -INT %d", byHand.Process.Pid))
	wantNote(t, (&Server{cluster: cluster}).URL())
}

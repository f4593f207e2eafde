// Package binarytest builds interlock for the tests that run it as a process.
package binarytest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/interlock-mq/interlock/internal/hosttest"
)

var dir string

// Path builds the binary, once. Tests under the race detector get one that has it too.
var Path = sync.OnceValues(func() (path string, err error) {
	if dir, err = os.MkdirTemp("", "interlock-binary-"); err != nil {
		return "", err
	}
	path = filepath.Join(dir, "interlock")
	if info, _ := debug.ReadBuildInfo(); !slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return path, build("-o", path)
	}
	if err := build("-race", "-o", path+"-race"); err != nil {
		return "", err
	}
	// Tests choose a process's environment and kill it, so a script brings the settings, and reports go to files.
	const script = "#!/bin/sh\nGORACE=\"atexit_sleep_ms=0 log_path=$0-report\" exec \"$0-race\" \"$@\"\n"
	return path, hosttest.WriteProgram(path, script)
})

func build(flags ...string) error {
	args := slices.Concat([]string{"build", "-buildvcs=false"}, flags, []string{"github.com/interlock-mq/interlock/cmd/interlock"})
	if output, err := exec.Command("go", args...).CombinedOutput(); err != nil {
		return fmt.Errorf("build interlock: %w\n%s", err, output)
	}
	return nil
}

// Finish comes last in TestMain. It removes the binary, and fails the tests if any run of it had a data race.
func Finish() {
	if dir == "" {
		return
	}
	reports, _ := filepath.Glob(filepath.Join(dir, "interlock-report*"))
	for _, path := range reports {
		report, _ := os.ReadFile(path)
		fmt.Fprintf(os.Stderr, "%s", report)
	}
	_ = os.RemoveAll(dir)
	if len(reports) > 0 {
		os.Exit(1)
	}
}

package main

import (
	"context"
	"runtime/debug"

	"github.com/spf13/cobra"
)

type versionResult struct {
	Version string `json:"version"`
}

func (a *app) versionCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "version", Short: "Print the release", Example: "interlock version"}
	return a.define(cmd, nil, func(context.Context, []string) error { return a.printVersion() })
}

func (a *app) printVersion() error {
	return printLine(a, versionResult{version()}, "interlock %s", version())
}

// linkedVersion is set by the linker, for `make dist`.
var linkedVersion string

// version is also what replicas compare. Unless the linker set one, it is what the Go toolchain stamped: the tag that was
// built, or else a version that names the commit.
func version() string {
	if linkedVersion != "" {
		return linkedVersion
	}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return build.Main.Version
	}
	return "(devel)"
}

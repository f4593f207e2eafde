package main

import (
	"cmp"
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/work"
	"github.com/interlock-mq/interlock/runner"
	"github.com/interlock-mq/interlock/runner/remote"
	"github.com/interlock-mq/interlock/scm/git"
)

type stoppedRunner struct {
	Name   string   `json:"name"`
	Slots  int      `json:"slots"`
	Labels []string `json:"labels"`
}

func (a *app) runnerCommand() *cobra.Command {
	profile, level := work.Profile{Slots: 1}, logLevel("INFO")
	var options runner.Options
	cmd := &cobra.Command{
		Use:   "runner",
		Short: "Run checks for a server, on this machine",
		Long: `Run checks for the server at INTERLOCK_URL, with a token of the role runner in
INTERLOCK_TOKEN. It needs git, and no access to the repository.

The checks run as this user. On SIGTERM or SIGINT it takes no more, and ends when those
that run have finished. A second signal stops them, and hands them back.`,
		Example: `interlock runner --slots 4
interlock runner --slots 1 --label gpu --label os=linux
interlock runner list`,
	}
	flags := cmd.Flags()
	countFlag(cmd, "slots", "run up to `N` checks at once (default 1)", func(n int) { profile.Slots = n })
	flags.StringSliceVar(&profile.Labels, "label", nil, "also take checks that ask for this `LABEL` (repeatable)")
	flags.StringVar(&profile.Name, "name", "", "the `NAME` to be listed under (default: the machine's)")
	flags.StringVar(&options.Dir, "dir", "", "the folder for clones and checkouts, `DIR` (default: one for the name, in the user's cache)")
	completeFlagWithPaths(cmd, "dir")
	flags.StringSliceVar(&options.PassEnv, "pass-env", nil, "let checks see the environment variable `NAME` (repeatable)")
	enumFlag(cmd, "log-level", "the least `LEVEL` to log (default info)", logLevels, func(chosen logLevel) { level = chosen })
	cmd.AddCommand(a.runnerListCommand(), a.runnerLanesCommand())
	return a.define(cmd, nil, func(ctx context.Context, _ []string) (err error) {
		host, _ := os.Hostname()
		profile.Name = cmp.Or(profile.Name, host, "runner")
		if err := profile.Check(); err != nil {
			return wrongUsage("%v", err)
		}
		if options.Logger, err = a.logger(level); err != nil {
			return err
		}
		return a.runRunner(ctx, profile, options)
	})
}

func (a *app) runRunner(ctx context.Context, profile work.Profile, options runner.Options) (err error) {
	if options.Dir == "" {
		if options.Dir, err = cacheFolder("runner-" + filepath.Base(profile.Name)); err != nil {
			return err
		}
	}
	unlock, err := runner.LockDir(options.Dir)
	if err != nil {
		return err
	}
	defer unlock()
	source, err := remoteSource(profile, options.Dir)
	if err != nil {
		return err
	}
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	defer signal.Stop(signals)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	options.Source, options.Slots, options.Signals = source, profile.Slots, signals
	options.Logger.Info("taking checks", "server", source.Server.URL, "name", profile.Name, "slots", profile.Slots, "labels", profile.Labels)
	if err := runner.Run(ctx, options); err != nil {
		return err
	}
	return printLine(a, stoppedRunner{profile.Name, profile.Slots, append([]string{}, profile.Labels...)}, "The runner %s has stopped.", profile.Name)
}

func remoteSource(profile work.Profile, dir string) (remote.Source, error) {
	api, token, err := findServer()
	if err != nil {
		return remote.Source{}, err
	}
	trust, err := trustFor(api.URL(), usualFolder())
	if err != nil {
		return remote.Source{}, err
	}
	clones, err := git.New(git.Options{Dir: filepath.Join(dir, "git")})
	return remote.Source{Server: &remote.Server{URL: api.URL(), Token: token, Transport: remote.NewTransport(trust)}, Profile: profile, Git: clones}, err
}

func cacheFolder(name string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fault.New(fault.FailedPrecondition, "there is no folder for caches: %v", err).Try("set HOME or XDG_CACHE_HOME")
	}
	return filepath.Join(cache, "interlock", name), nil
}

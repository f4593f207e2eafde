// Package demo runs a real server in a throwaway folder, and feeds it real branches of a small repository.
package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/sourcegraph/conc"
	"github.com/sourcegraph/conc/pool"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/domain/text"
	"github.com/interlock-mq/interlock/server"
	"github.com/interlock-mq/interlock/server/datadir"
)

const (
	queueName = "railway"
	slots     = 6
	// runners can run every slot's three checks at once, and the post-merge one.
	runners = slots*3 + 1
)

// Options say how the demo runs.
type Options struct {
	Listen string
	// Changes is how many branches to queue, or 0 for a stream without end.
	Changes int
	// Exit ends the demo once all of them have landed or been set aside.
	Exit bool
	// CheckTime is about how long the slowest check takes. Changes arrive at a pace to match.
	CheckTime time.Duration
	Version   string
	Logger    *slog.Logger
	// Ready is called once, when the queue exists. Narrate is then called for each item that lands or is set aside.
	Ready   func(Site)
	Narrate func(Outcome)
}

// Site says where the running demo is.
type Site struct {
	URL, SignInURL, DataDir, Repo, Queue string
}

// Run runs the demo until ctx ends or Options.Exit says so, and removes all that it made.
func Run(ctx context.Context, options Options) (summary Summary, err error) {
	dir, err := os.MkdirTemp("", "interlock-demo-")
	if err != nil {
		return summary, fmt.Errorf("make the demo's folder: %w", err)
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if dir, err = filepath.Abs(dir); err != nil {
		return summary, err
	}

	ready := make(chan string, 1)
	config := server.Config{
		DataDir: filepath.Join(dir, "data"), Listen: options.Listen, Runners: runners, PollInterval: 2 * time.Second,
		Version: options.Version, Logger: options.Logger, SignInLink: server.NewSignInLink(), Ready: func(url string) { ready <- url },
	}
	d := &demo{Options: options, dir: dir}
	running, finish := context.WithCancel(ctx)
	defer finish()
	workers := pool.New().WithContext(running).WithCancelOnError().WithFirstError()
	workers.Go(func(ctx context.Context) error { return server.Run(ctx, config) })
	workers.Go(func(ctx context.Context) error {
		defer finish()
		select {
		case url := <-ready:
			site := Site{URL: url, SignInURL: config.SignInLink.At(url), DataDir: config.DataDir, Queue: queueName}
			if err := d.play(ctx, site); ctx.Err() == nil {
				return err
			}
		case <-ctx.Done():
		}
		return nil
	})
	err = workers.Wait()
	return d.tally.summary(), err
}

type demo struct {
	Options
	dir        string
	repository repository
	api        *client.Client
	tally      tally
}

func (d *demo) play(ctx context.Context, site Site) error {
	if err := d.setUp(ctx, site); err != nil {
		return err
	}
	site.Repo = d.repository.remote
	d.Ready(site)

	var feeder conc.WaitGroup
	defer feeder.Wait()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	err := d.watch(ctx, sync.OnceFunc(func() {
		feeder.Go(func() {
			if err := d.feed(ctx); err != nil {
				stop(err)
			}
		})
	}))
	return cmp.Or(context.Cause(ctx), err)
}

func (d *demo) setUp(ctx context.Context, site Site) error {
	token, err := datadir.Dir(site.DataDir).ReadAdminToken()
	if err != nil {
		return err
	}
	if d.api, err = client.New(site.URL, token); err != nil {
		return err
	}
	if d.repository, err = createRepository(ctx, d.dir); err != nil {
		return err
	}
	signalBoxes := filepath.Join(d.dir, "signal-boxes")
	if err := os.Mkdir(signalBoxes, 0o700); err != nil {
		return err
	}
	check := func(name string, pause time.Duration, more string) client.CheckInput {
		return client.CheckInput{Name: name, Command: new(fmt.Sprintf("sh ci/%s.sh %.2f%s", name, pause.Seconds(), more))}
	}
	unit := check("unit", d.CheckTime/5, "")
	policy := client.PolicyInput{
		Slots: new(slots), PostMergeChecks: []client.CheckInput{unit},
		Checks: []client.CheckInput{check("lint", d.CheckTime/4, ""), unit, check("journeys", d.CheckTime/4, " "+text.ShellWord(signalBoxes))},
	}
	if _, err = d.api.CreateQueue(ctx, client.CreateQueueInput{Name: queueName, Repo: d.repository.remote, Target: target, Policy: policy}); err != nil {
		return err
	}
	_, err = d.api.SetEnablement(ctx, client.SetEnablementInput{Queue: queueName, State: client.EnablementStateEnabled, Reason: new("the demo validates its target too")})
	return err
}

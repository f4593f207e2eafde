package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/text"
)

func examineForge(ctx context.Context, api *client.Client, queue client.Queue) ([]finding, error) {
	if queue.Forge == nil {
		return nil, nil
	}
	viewer, err := api.Viewer(ctx)
	if err != nil {
		return nil, err
	}
	if !callerWith(viewer.Role, viewer.Grants).CanOn(access.Administer, queue.Name) {
		return []finding{{Name: "forge", Status: verdictSkipped, Detail: "only an admin can see how the repository is set up"}}, nil
	}
	setup, err := api.ForgeSetup(ctx, queue.Name)
	if refusal, ok := errors.AsType[*client.Error](err); ok {
		return wrong("forge", refusal.Message, refusal.Hint), nil
	} else if err != nil {
		return nil, err
	}
	return mapped(setup.Findings, func(f client.ForgeFinding) finding {
		status := verdictOK
		if f.Problem {
			status = verdictProblem
		}
		return finding{Name: f.Name, Status: status, Detail: f.Detail, Hint: valueOf(f.Hint)}
	}), nil
}

// repair is what --fix did, or with --dry-run would do.
type repair struct {
	Plan []string `json:"plan"`
	// Backup is the file that has the old settings.
	Backup string `json:"backup,omitempty"`
}

// fixForge shows its plan and saves the old settings before it changes anything.
func (a *app) fixForge(ctx context.Context, api *client.Client, name, file string, dryRun bool) (*repair, error) {
	setup, err := api.ForgeSetup(ctx, name)
	if err != nil {
		return nil, err
	} else if setup == nil {
		return nil, fault.New(fault.FailedPrecondition, "%s is on a plain git remote, which has no settings to fix", name)
	}
	done := &repair{Plan: setup.Plan}
	for _, step := range setup.Plan {
		a.out.Say("Plan: %s", step)
	}
	if dryRun {
		return done, nil
	}
	if setup.Backup != nil {
		if done.Backup = file; file == "" {
			done.Backup = fmt.Sprintf("interlock-%s-%s.json", name, time.Now().UTC().Format("20060102-150405"))
		}
		if err := writeNewFile(done.Backup, append(*setup.Backup, '\n')); err != nil {
			return nil, fault.New(fault.FailedPrecondition, "nothing was changed, because the old settings could not be saved: %v", err).Try("name a new file with --backup")
		}
		a.out.Say("To undo this, even with the server down, run: interlock queue restore-forge %s", text.ShellWord(done.Backup))
	}
	_, err = api.FixForge(ctx, client.FixForgeInput{Queue: name})
	return done, err
}

// writeNewFile never overwrites, since an earlier backup has the settings from before an earlier fix.
func writeNewFile(name string, content []byte) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Sync(), file.Close())
}

package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/audit"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/text"
	"github.com/interlock-mq/interlock/scm/git"
)

// verification is what a sound export proves.
type verification struct {
	audit.Closing
	Key      string `json:"key"`
	Complete bool   `json:"complete"`
	Proves   string `json:"proves"`
	Landings int    `json:"landings"`
	// Overridden are the landings on a check that had not passed.
	Overridden []audit.Landing `json:"overridden"`
	// Git is nil without --repo.
	Git *audit.Confirmation `json:"git"`
}

func (a *app) auditVerifyCommand() *cobra.Command {
	// An empty value, such as an unset shell variable, must not pass for a flag that was left out.
	var key, repository *string
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Check an export, and with --repo its landings",
		Long: `Check that an export is as the server signed it: that no event was altered, dropped,
added or moved, and that it was not cut off. FILE may be - for standard input.

With --key it needs no server. With --repo it also confirms each landing in git; for a
repository that needs a sign-in, give the path of a "git clone --mirror" of it.`,
		Example: `interlock audit verify audit.jsonl
interlock audit verify audit.jsonl --key audit.pub --repo https://git.example.com/app.git`,
	}
	filledFlag(cmd, &key, "key", "the `PUBLIC_KEY` to trust, or a file that holds it (default the configured server's)")
	filledFlag(cmd, &repository, "repo", "confirm each landing in the repository at this `URL` or path")
	completeFlagWithPaths(cmd, "key")
	completeFlagWithPaths(cmd, "repo")
	return a.define(cmd, []operand{fileOperand}, func(ctx context.Context, args []string) error {
		if args[0] == "-" && valueOf(key) == "-" {
			return wrongUsage("the export and the key cannot both come from standard input")
		}
		return a.verifyExport(ctx, args[0], key, repository)
	})
}

func (a *app) verifyExport(ctx context.Context, path string, givenKey, repository *string) error {
	file, err := a.openInput("the export", path)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // It is only read.
	key, err := a.trustedKey(ctx, givenKey)
	if err != nil {
		return err
	}
	verdict, err := audit.Verify(file, key)
	if err != nil {
		return err
	}
	overridden := slices.DeleteFunc(append([]audit.Landing{}, verdict.Landings...), func(l audit.Landing) bool { return len(l.Waivers) == 0 })
	result := verification{verdict.Closing, audit.FormatKey(key), verdict.Complete, verdict.Proves(), len(verdict.Landings), overridden, nil}
	if repository != nil {
		if result.Git, err = confirmLandings(ctx, *repository, verdict.Landings); err != nil {
			return fmt.Errorf("the export is sound, but its landings could not be confirmed: %w", err)
		}
	}
	err = console.Print(a.out, result, result.show)
	if missing := len(valueOf(result.Git).Discrepancies); missing > 0 {
		return several(err, fault.New(fault.FailedPrecondition, "the repository does not bear out %s", text.Count(missing, "landing")).
			Try("if it is a copy, bring it up to date; otherwise see: interlock audit report QUEUE"))
	}
	return err
}

// confirmLandings fetches into a new mirror, so that nothing which the server has cached has a say.
func confirmLandings(ctx context.Context, typed string, landings []audit.Landing) (*audit.Confirmation, error) {
	url, err := repositoryURL(typed)
	if err != nil {
		return nil, err
	}
	ctx, stop := interruptible(ctx)
	defer stop()
	dir, err := os.MkdirTemp("", "interlock-verify-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // It is a temporary folder.
	mirrors, err := git.New(git.Options{Dir: dir})
	if err != nil {
		return nil, err
	}
	confirmation, err := audit.Confirm(ctx, mirrors, url, landings)
	return &confirmation, err
}

func (v verification) show(page *console.Page) {
	landings := fmt.Sprintf("%d, not compared with git; --repo URL does that", v.Landings)
	if v.Git != nil {
		landings = fmt.Sprintf("%d of %d confirmed in git", v.Git.Confirmed, v.Landings)
		if v.Git.Elsewhere > 0 {
			landings += fmt.Sprintf("; %d in other repositories were not looked at", v.Git.Elsewhere)
		}
	}
	page.Line("%s", v.Proves)
	page.Fields(
		console.Row{"Events:", fmt.Sprint(v.Events)},
		console.Row{"Filter:", v.Scope.Filter()},
		console.Row{"Exported:", fmt.Sprintf("by %s at %s", v.ExportedBy, localTime(v.ExportedAt))},
		console.Row{"Key:", v.Key},
		console.Row{"Landings:", landings},
	)
	page.List("Landed with a check waived, or with none:", mapped(v.Overridden, func(l audit.Landing) string {
		return fmt.Sprintf("%s of %s: %s", l.Commit, l.Queue, strings.Join(l.Waivers, "; "))
	}))
	page.List("Not borne out by git:", mapped(valueOf(v.Git).Discrepancies, func(d audit.Discrepancy) string {
		return fmt.Sprintf("%s of %s: %s", d.Commit, d.Queue, d.Problem)
	}))
}

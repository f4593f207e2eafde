package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/text"
)

type verdict string

const (
	verdictOK      verdict = "OK"
	verdictProblem verdict = "PROBLEM"
	// verdictSkipped is for what the caller's token may not see.
	verdictSkipped verdict = "SKIPPED"
)

type finding struct {
	Name   string  `json:"name"`
	Status verdict `json:"status"`
	Detail string  `json:"detail"`
	Hint   string  `json:"hint,omitempty"`
}

type diagnosis struct {
	Queue  string    `json:"queue"`
	OK     bool      `json:"ok"`
	Checks []finding `json:"checks"`
	Fix    *repair   `json:"fix,omitempty"`
}

// An examination looks at one thing that a queue needs in order to land changes.
type examination func(context.Context, *client.Client, client.Queue) ([]finding, error)

var examinations = []examination{
	examineRemote, examineForge, examineOwner, examineRunners, examineProducers, examineIncidents, examineSubmission, examineAgreement, examineTarget, examineState,
}

func (a *app) queueDoctorCommand() *cobra.Command {
	var fix, dryRun bool
	var backup string
	cmd := &cobra.Command{
		Use:     "doctor",
		Short:   "Check all that a queue needs in order to land changes",
		Long:    "Check all that a queue needs in order to land changes, and say how to mend what is wrong.\nExits 1 if there is a problem.",
		Example: "interlock queue doctor app\ninterlock queue doctor app --fix",
	}
	cmd.Flags().BoolVar(&fix, "fix", false, "mend the forge's protection, settings and webhook, having saved them")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show what --fix would do, and change nothing")
	cmd.Flags().StringVar(&backup, "backup", "", "save the old settings in this new `FILE` (default interlock-QUEUE-TIME.json)")
	completeFlagWithPaths(cmd, "backup")
	return a.define(cmd, []operand{queueOperand}, online(func(ctx context.Context, api *client.Client, args []string) (err error) {
		var fixed *repair
		if fix || dryRun {
			if fixed, err = a.fixForge(ctx, api, args[0], backup, dryRun); err != nil {
				return err
			}
		}
		queue, err := api.Queue(ctx, args[0])
		if err != nil {
			return err
		}
		result, problemCount := diagnosis{Queue: queue.Name, Fix: fixed}, 0
		for _, examine := range examinations {
			findings, err := examine(ctx, api, queue)
			if err != nil {
				return err
			}
			result.Checks = append(result.Checks, findings...)
		}
		for _, found := range result.Checks {
			if found.Status == verdictProblem {
				problemCount++
			}
		}
		result.OK = problemCount == 0
		if err := console.Print(a.out, result, result.show); err != nil || result.OK {
			return err
		}
		return fault.New(fault.FailedPrecondition, "%s has %s", queue.Name, text.Count(problemCount, "problem"))
	}))
}

func (d diagnosis) show(page *console.Page) {
	var rows []console.Row
	for _, found := range d.Checks {
		rows = append(rows, console.Row{found.Name, policy.Spell(found.Status), found.Detail})
		if found.Hint != "" {
			rows = append(rows, console.Row{"", "", "Try: " + found.Hint})
		}
	}
	console.Table(page, console.Row{"check", "result", "detail"}, rows, func(row console.Row) console.Row { return row })
}

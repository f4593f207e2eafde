package main

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
)

type exportFormat string

func (a *app) auditExportCommand() *cobra.Command {
	var export client.AuditExport
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Write events to standard output, signed for an auditor",
		Long: `Write events to standard output. JSON Lines end with a signed record, and can be checked
with "audit verify". CSV is for a spreadsheet, and cannot. With --json the lines are
wrapped in one array, which can be checked too.

Exits 1 if the export was cut off.`,
		Example: `interlock audit export --queue app > audit.jsonl
interlock audit export --format csv --on submission --since 2030-01-01 --until 2030-04-01 > landings.csv`,
	}
	queueFlag(cmd, &export.Queue)
	enumFlag(cmd, "format", "the `FORMAT` (default jsonl)", []exportFormat{"JSONL", "CSV"}, func(format exportFormat) { export.CSV = format == "CSV" })
	cmd.Flags().StringVar(&export.Actor, "actor", "", "only the events of this `ACTOR`")
	eventNamesFlag(cmd, &export.Events)
	periodFlags(cmd, &export.Period)
	run := online(func(ctx context.Context, api *client.Client, _ []string) error {
		return a.exportAudit(ctx, api, export)
	})
	return a.define(cmd, nil, func(ctx context.Context, args []string) error {
		if export.CSV && a.out.JSON {
			return wrongUsage("--json and --format csv cannot be combined")
		}
		return run(ctx, args)
	})
}

func (a *app) exportAudit(ctx context.Context, api *client.Client, export client.AuditExport) error {
	stream, err := api.ExportAudit(ctx, export)
	if err != nil {
		return err
	}
	defer stream.Close() //nolint:errcheck // It is only read.
	if !a.out.JSON {
		_, err = io.Copy(a.out, stream)
		return err
	}
	array := &console.Array{Out: a.out}
	if _, err := io.Copy(array, stream); err != nil {
		return err
	}
	return array.Close()
}

package main

import (
	"strings"

	"github.com/spf13/cobra"
)

// usageTemplate differs from cobra's in that it ends with the examples.
const usageTemplate = `Usage:
  {{if .HasAvailableSubCommands}}{{.CommandPath}} COMMAND{{else}}{{.UseLine}}{{end}}
{{- range $group := .Groups}}

{{.Title}}:{{range $.Commands}}{{if eq .GroupID $group.ID}}
  {{rpad .Name .NamePadding}} {{.Short}}{{end}}{{end}}
{{- end}}
{{- if and .HasAvailableSubCommands (not .Groups)}}

Commands:{{range .Commands}}{{if .IsAvailableCommand}}
  {{rpad .Name .NamePadding}} {{.Short}}{{end}}{{end}}
{{- end}}

Flags:
{{.Flags.FlagUsages | trimTrailingWhitespaces}}

Examples:
{{indent .Example}}
`

func init() {
	cobra.EnableCommandSorting = false
	cobra.AddTemplateFunc("indent", func(lines string) string { return "  " + strings.ReplaceAll(lines, "\n", "\n  ") })
}

// helpCommand replaces cobra's, which exits 0 for a command that does not exist.
func (a *app) helpCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "help [COMMAND]…",
		Short:   "Show a command's help",
		Example: "interlock help queue add",
		RunE: func(cmd *cobra.Command, args []string) error {
			topic, rest, err := cmd.Root().Find(args)
			if err != nil {
				return err
			}
			if len(rest) > 0 && topic.HasSubCommands() {
				return unknownCommand(topic, rest[0])
			}
			topic.InitDefaultHelpFlag()
			return topic.Help()
		},
	}
}

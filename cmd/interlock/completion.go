package main

import (
	"context"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
	"github.com/interlock-mq/interlock/domain/policy"
)

type shell string

var shells = []shell{"bash", "zsh", "fish", "powershell"}

type completionScript struct {
	Script string `json:"script"`
}

func (a *app) completionCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "completion",
		Short: "Print a script that completes commands, queues and items in bash, zsh, fish or powershell",
		Example: `source <(interlock completion bash)
interlock completion zsh > "${fpath[1]}/_interlock"
interlock completion fish > ~/.config/fish/completions/interlock.fish`,
	}
	operands := []operand{{name: "SHELL", complete: completeWords(spellAll(shells)...)}}
	return a.define(cmd, operands, func(_ context.Context, args []string) error {
		chosen, err := policy.ParseEnum(args[0], shells)
		if err != nil {
			return usageError{err}
		}
		var script strings.Builder
		if err := writeCompletion(&script, cmd.Root(), chosen); err != nil {
			return err
		}
		return console.Print(a.out, completionScript{script.String()}, func(page *console.Page) { page.Block(script.String()) })
	})
}

func writeCompletion(script io.Writer, root *cobra.Command, chosen shell) error {
	switch chosen {
	case "bash":
		return root.GenBashCompletionV2(script, true)
	case "zsh":
		return root.GenZshCompletion(script)
	case "fish":
		return root.GenFishCompletion(script, true)
	}
	return root.GenPowerShellCompletionWithDesc(script)
}

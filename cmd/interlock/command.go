package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/domain/text"
)

// An action is what a command does, once its flags and the number of its arguments have been accepted.
type action func(ctx context.Context, args []string) error

// An operand is a positional argument. A command's usage line, argument check and completions all come from its operands.
type operand struct {
	name     string
	optional bool
	// repeated is for the last operand only.
	repeated bool
	// complete may be nil.
	complete completer
	// isPath leaves completion to the shell.
	isPath bool
}

func (o operand) orNone() operand {
	o.optional = true
	return o
}

func (o operand) many() operand {
	o.repeated = true
	return o
}

func (o operand) String() string {
	switch {
	case o.optional && o.repeated:
		return "[" + o.name + "]…"
	case o.optional:
		return "[" + o.name + "]"
	case o.repeated:
		return o.name + "…"
	}
	return o.name
}

// define completes cmd, whose Use is only its name so far.
func (a *app) define(cmd *cobra.Command, operands []operand, act action) *cobra.Command {
	for _, operand := range operands {
		cmd.Use += " " + operand.String()
	}
	if cmd.Args == nil {
		cmd.Args = func(_ *cobra.Command, args []string) error { return checkOperands(operands, args) }
	}
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		next, _ := operandAt(operands, len(args))
		if next.isPath {
			return nil, cobra.ShellCompDirectiveDefault
		}
		return next.complete.offer(cmd, args, typed)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		a.started = true
		return act(cmd.Context(), args)
	}
	return cmd
}

// online makes an action of one that needs the server.
func online(act func(ctx context.Context, api *client.Client, args []string) error) action {
	return func(ctx context.Context, args []string) error {
		api, err := connect()
		if err != nil {
			return err
		}
		return act(ctx, api, args)
	}
}

func operandAt(operands []operand, i int) (operand, bool) {
	switch last := len(operands) - 1; {
	case i <= last:
		return operands[i], true
	case last >= 0 && operands[last].repeated:
		return operands[last], true
	}
	return operand{}, false
}

func checkOperands(operands []operand, args []string) error {
	for i, arg := range args {
		operand, expected := operandAt(operands, i)
		if !expected {
			return fmt.Errorf("unexpected argument %q", text.Clip(arg, 80))
		}
		if arg == "" {
			return fmt.Errorf("%s is empty", operand.name)
		}
	}
	var missing []string
	for _, operand := range operands[min(len(args), len(operands)):] {
		if !operand.optional {
			missing = append(missing, operand.name)
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("missing %s", text.List(missing, len(missing)))
	}
	return nil
}

// group makes a command that only holds others. Its examples are the first of each of theirs.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	var examples []string
	for _, cmd := range commands {
		examples = append(examples, firstExample(cmd))
	}
	parent := &cobra.Command{
		Use: name, Short: short, Example: strings.Join(examples, "\n"),
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return unknownCommand(cmd, args[0])
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			cmd.PrintErrln(cmd.UsageString())
			return errors.New("missing COMMAND")
		},
	}
	parent.AddCommand(commands...)
	return parent
}

// section adds commands to parent, under a title in its help.
func section(parent *cobra.Command, title string, commands ...*cobra.Command) {
	parent.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
		parent.AddCommand(cmd)
	}
}

func firstExample(cmd *cobra.Command) string {
	first, _, _ := strings.Cut(cmd.Example, "\n")
	return first
}

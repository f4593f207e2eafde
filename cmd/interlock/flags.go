package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/text"
)

// parsedFlag is a flag whose value a function reads and stores.
type parsedFlag struct {
	set func(written string) error
	// shown is the default, for the help.
	shown string
}

func (f parsedFlag) Set(written string) error { return f.set(written) }
func (f parsedFlag) String() string           { return f.shown }
func (f parsedFlag) Type() string             { return "value" }

// enumFlag adds a flag that takes one of choices, in any letter case. Its usage is followed by the choices.
func enumFlag[T ~string](cmd *cobra.Command, name, usage string, choices []T, store func(T)) {
	cmd.Flags().Var(parsedFlag{set: func(written string) error {
		choice, err := policy.ParseEnum(written, choices)
		if err == nil {
			store(choice)
		}
		return err
	}}, name, usage+": "+strings.Join(spellAll(choices), ", "))
	completeFlag(cmd, name, completeWords(spellAll(choices)...))
}

func spellAll[T ~string](values []T) []string { return mapped(values, policy.Spell) }

func strategyFlag(cmd *cobra.Command, into **client.Strategy) {
	enumFlag(cmd, "strategy", "the `STRATEGY` to land by", client.StrategyValues(), func(strategy client.Strategy) { *into = &strategy })
}

// textFlag adds a flag that leaves *into nil unless it is given a value.
func textFlag(cmd *cobra.Command, into **string, name, usage string) {
	cmd.Flags().Var(parsedFlag{set: func(written string) error {
		if *into = &written; written == "" {
			*into = nil
		}
		return nil
	}}, name, usage)
}

// filledFlag is textFlag where an empty value, as from a variable that is not set, must not pass for none.
func filledFlag(cmd *cobra.Command, into **string, name, usage string) {
	textFlag(cmd, into, name, usage)
	addCheck(cmd, func([]string) error {
		if cmd.Flags().Changed(name) && *into == nil {
			return fmt.Errorf("--%s is empty", name)
		}
		return nil
	})
}

// addCheck has a command line pass one more check before the command runs. A failure is wrong usage.
func addCheck(cmd *cobra.Command, check func(args []string) error) {
	earlier := cmd.PreRunE
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error {
		if earlier != nil {
			if err := earlier(cmd, args); err != nil {
				return err
			}
		}
		return check(args)
	}
}

func reasonFlag(cmd *cobra.Command, into **string) {
	textFlag(cmd, into, "reason", "`TEXT` that says why, for the record")
}

// countFlag adds a flag that takes a whole number, from 0 to the largest that the API can carry.
func countFlag(cmd *cobra.Command, name, usage string, store func(int)) {
	cmd.Flags().Var(parsedFlag{set: func(written string) error {
		count, err := strconv.ParseUint(strings.TrimSpace(written), 10, 31)
		if err != nil {
			return fmt.Errorf("%q is not a whole number from 0 to %d", text.Clip(written, 40), math.MaxInt32)
		}
		store(int(count))
		return nil
	}}, name, usage)
}

func expectedVersionFlag(cmd *cobra.Command, into **int, of string) {
	countFlag(cmd, "expected-version", "refuse unless "+of+" is at version `N`", func(version int) { *into = &version })
}

// requireFlags refuses a command line that lacks any of the named flags.
func requireFlags(cmd *cobra.Command, names ...string) {
	addCheck(cmd, func([]string) error {
		var missing []string
		for _, name := range names {
			if !cmd.Flags().Changed(name) {
				missing = append(missing, "--"+name)
			}
		}
		if len(missing) > 0 {
			return fmt.Errorf("missing %s", text.List(missing, len(missing)))
		}
		return nil
	})
}

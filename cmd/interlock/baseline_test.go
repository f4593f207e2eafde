package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/interlock-mq/interlock/internal/compat"
)

// recordCLI lists what command lines a tree accepts. It runs the checks of arguments and flags, and no command.
func recordCLI(root *cobra.Command) string {
	listing := compat.Listing{}
	root.InitDefaultHelpCmd()
	for _, cmd := range everyCommand(root) {
		name := cmd.CommandPath()
		listing.Add(name, commandTraits(cmd)...)
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			listing.Add(name+" --"+flag.Name, flagTraits(flag)...)
			if cmd.PersistentFlags().Lookup(flag.Name) != nil {
				listing.Add(name+" --"+flag.Name, "inherited")
			}
		})
	}
	return listing.String()
}

// missingFlag finds each flag, or choice of flags, in a refusal such as "missing --repo and --role or --grant".
var missingFlag = regexp.MustCompile(`([A-Z]+ or )?--[a-z-]+( or --[a-z-]+)*`)

func commandTraits(cmd *cobra.Command) (traits []string) {
	for _, alias := range cmd.Aliases {
		traits = append(traits, "alias "+alias)
	}
	var fewest []string
	for _, count := range []int{100, 5, 4, 3, 2, 1, 0} {
		if args := slices.Repeat([]string{"word"}, count); cmd.ValidateArgs(args) == nil {
			traits, fewest = slices.Insert(traits, 0, fmt.Sprintf("args=%d", count)), args
		}
	}
	if cmd.PreRunE != nil {
		if err := cmd.PreRunE(cmd, fewest); err != nil && strings.HasPrefix(err.Error(), "missing ") {
			traits = append(traits, mapped(missingFlag.FindAllString(err.Error(), -1), compat.Requires)...)
		}
	}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if flag.Annotations[cobra.BashCompOneRequiredFlag] != nil {
			traits = append(traits, compat.Requires("--"+flag.Name))
		}
	})
	return traits
}

// defaultInUsage is how the help gives a default that the flag does not hold.
var defaultInUsage = regexp.MustCompile(`\(default:? ([\w.-]+)\)`)

func flagTraits(flag *pflag.Flag) []string {
	initial := flag.DefValue
	if told := defaultInUsage.FindStringSubmatch(flag.Usage); told != nil {
		initial = told[1]
	}
	traits := []string{"default=" + initial}
	if flag.Shorthand != "" {
		traits = append(traits, "-"+flag.Shorthand)
	}
	if flag.NoOptDefVal == "" {
		traits = append(traits, "with a value")
	} else {
		traits = append(traits, "alone="+flag.NoOptDefVal)
	}
	if kind := flag.Value.Type(); kind != (parsedFlag{}).Type() && kind != "string" {
		return append(traits, kind)
	}
	return append(traits, mapped(acceptedSamples(flag), func(sample string) string { return "takes " + sample })...)
}

// acceptedSamples tells apart the flags that pflag takes for one type: by a value of each kind, and by the choices
// that end their help.
func acceptedSamples(flag *pflag.Flag) []string {
	refused := func(sample string) bool { return flag.Value.Set(sample) != nil }
	if !refused("any text") {
		return []string{"any text"}
	}
	samples := []string{"word", "7", "90s", "30d", "2030-01-31", "true", "name=word"}
	if i := strings.LastIndex(flag.Usage, ": "); i >= 0 {
		samples = append(samples, strings.Split(flag.Usage[i+2:], ", ")...)
	}
	return slices.DeleteFunc(samples, refused)
}

func TestBaselineOfTheCommandLine(t *testing.T) {
	compat.Check(t, "../../internal/compat/baseline/cli.txt", recordCLI(newRoot()), compat.JudgeListings)
}

// exampleCommand describes a command that is easy to vary.
type exampleCommand struct {
	name, shorthand   string
	aliases, required []string
	modes             []string
	operands          []operand
	timeout           time.Duration
	// last adds one more flag.
	last func(*cobra.Command)
}

func (e exampleCommand) record() string {
	cmd := &cobra.Command{Use: e.name, Aliases: e.aliases}
	cmd.Flags().BoolP("wait", e.shorthand, false, "")
	enumFlag(cmd, "mode", "the mode", e.modes, func(string) {})
	durationFlag(cmd, &e.timeout, "timeout", "")
	e.last(cmd)
	requireFlags(cmd, e.required...)
	return recordCLI(group("example", "", new(app).define(cmd, e.operands, nil)))
}

func TestChangesToACommandLine(t *testing.T) {
	count := func(name, usage string) func(*cobra.Command) {
		return func(cmd *cobra.Command) { countFlag(cmd, name, usage, func(int) {}) }
	}
	original := exampleCommand{
		name: "add", shorthand: "w", aliases: []string{"put"}, required: []string{"mode"}, modes: []string{"serial", "batch"},
		operands: []operand{queueOperand, itemOperand.many().orNone()}, timeout: time.Minute, last: count("slots", "(default 1)"),
	}
	type e = exampleCommand
	for _, example := range []struct {
		want   string
		change func(*e)
	}{
		{"example add is gone", func(c *e) { c.name = "enqueue" }},
		{"has lost: alias put", func(c *e) { c.aliases = nil }},
		{"--slots is gone", func(c *e) { c.last = count("jobs", "(default 1)") }},
		{"--wait has lost: -w", func(c *e) { c.shorthand = "" }},
		{"--timeout has lost: default=1m", func(c *e) { c.timeout = time.Hour }},
		{"--slots has lost: default=1", func(c *e) { c.last = count("slots", "(default 2)") }},
		{"--slots has lost: takes 7", func(c *e) {
			c.last = func(cmd *cobra.Command) { timeFlag(cmd, new(time.Time), "slots", "(default 1)") }
		}},
		{"--slots has lost: with a value", func(c *e) { c.last = func(cmd *cobra.Command) { cmd.Flags().Bool("slots", false, "") } }},
		{"--mode has lost: takes batch", func(c *e) { c.modes = []string{"serial"} }},
		{"now requires --timeout", func(c *e) { c.required = []string{"mode", "timeout"} }},
		{"has lost: args=3", func(c *e) { c.operands = []operand{queueOperand, itemOperand.orNone()} }},
		{"has lost: args=1", func(c *e) { c.operands = []operand{queueOperand, itemOperand.many()} }},

		{"", func(c *e) { c.aliases = []string{"put", "push"} }},
		{"", func(c *e) { c.modes = []string{"serial", "hybrid", "batch"} }},
		{"", func(c *e) { c.required = nil }},
		{"", func(c *e) { c.operands = []operand{itemOperand.many().orNone()} }},
		{"", func(c *e) {
			c.last = func(cmd *cobra.Command) { original.last(cmd); reasonFlag(cmd, new(*string)) }
		}},
	} {
		changed := original
		example.change(&changed)
		compat.ExpectVerdict(t, compat.JudgeListings, original.record(), changed.record(), example.want)
	}
}

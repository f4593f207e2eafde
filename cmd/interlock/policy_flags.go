package main

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/text"
)

// policyFlags are the flags that "queue create" and "queue policy set" share.
type policyFlags struct {
	settings client.PolicyInput
	file     *string
}

func addPolicyFlags(cmd *cobra.Command) *policyFlags {
	p := &policyFlags{}
	flags := cmd.Flags()
	commandCheckFlag(cmd, &p.settings.Checks, "check", "require a check, `NAME=COMMAND`, which runs with sh -c (repeatable)")
	commandCheckFlag(cmd, &p.settings.PostMergeChecks, "post-merge-check", "run a check, `NAME=COMMAND`, on the target itself while enabled (repeatable)")
	flags.Var(parsedFlag{set: p.addExternalCheck}, "external-check",
		"require a check, `NAME[=PRODUCER]`, which the token PRODUCER reports; yours by default (repeatable)")
	enumFlag(cmd, "mode", "the `MODE` of testing", client.ModeValues(), func(mode client.Mode) { p.settings.Mode = &mode })
	strategyFlag(cmd, &p.settings.Strategy)
	countFlag(cmd, "slots", "test at most `N` candidates at once", func(slots int) { p.settings.Slots = &slots })
	flags.VarPF(parsedFlag{set: func(written string) error {
		allowed, err := strconv.ParseBool(written)
		if p.settings.AllowBreakGlass = &allowed; err != nil {
			return errors.New("write --allow-break-glass, or --allow-break-glass=false")
		}
		return nil
	}}, "allow-break-glass", "", "let responders land a change without its evidence, or with =false no longer").NoOptDefVal = "true"
	flags.Var(parsedFlag{set: p.setFile}, "policy", "a YAML policy `FILE`, or - for standard input; other flags apply on top of it")
	completeFlagWithPaths(cmd, "policy")
	return p
}

func commandCheckFlag(cmd *cobra.Command, into *[]client.CheckInput, flag, usage string) {
	cmd.Flags().Var(parsedFlag{set: func(written string) error {
		name, command, found := strings.Cut(written, "=")
		switch {
		case !found:
			return fault.New(fault.InvalidArgument, "%q is not NAME=COMMAND", text.Clip(written, 80)).
				Try("--%s %s", flag, text.ShellWord("test="+text.Clip(written, 80)))
		case !utf8.ValidString(written):
			// JSON would carry another command than the one that was typed.
			return errors.New("the check is not UTF-8")
		}
		*into = append(*into, client.CheckInput{Name: name, Command: &command})
		return nil
	}}, flag, usage)
}

func (p *policyFlags) addExternalCheck(written string) error {
	check := client.CheckInput{Name: written, External: true}
	// A producer's name never holds "=", and a check's may, as in "test (os=linux)".
	if i := strings.LastIndex(written, "="); i >= 0 {
		check.Name, check.Producer = written[:i], new(written[i+1:])
		if err := text.CheckName("producer", strings.TrimSuffix(*check.Producer, "[bot]")); err != nil {
			return fault.New(fault.InvalidArgument, "%v", err).Try("write NAME or NAME=PRODUCER, where PRODUCER is the name of a token")
		}
	}
	p.settings.Checks = append(p.settings.Checks, check)
	return nil
}

func (p *policyFlags) setFile(path string) error {
	if path == "" {
		return errors.New("the file's name is empty")
	}
	p.file = &path
	return nil
}

// policyInput reads the policy file, if the flags name one.
func (a *app) policyInput(p *policyFlags) (client.PolicyInput, error) {
	input := p.settings
	if p.file == nil {
		return input, nil
	}
	saved, err := a.readLimited("the policy", *p.file, policy.MaxFileBytes)
	if err != nil {
		return input, err
	}
	decoded, err := policy.DecodeFile(saved)
	input.File = &decoded
	return input, err
}

// sayAbsentProducers tells at once of a mistyped producer, which would otherwise show only as a check that never starts.
func (a *app) sayAbsentProducers(ctx context.Context, api *client.Client, queue *client.Queue) {
	if queue == nil {
		return
	}
	findings, _ := examineProducers(ctx, api, *queue) // The policy is set, whether or not this can be found out.
	for _, found := range findings {
		if found.Status == verdictProblem {
			a.out.Say("%s", found.Detail)
			a.out.Try(found.Hint)
		}
	}
}

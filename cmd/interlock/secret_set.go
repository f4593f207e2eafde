package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/text"
)

const maxSecretBytes = 64 << 10

func (a *app) secretSetCommand() *cobra.Command {
	var file string
	operands := []operand{{name: "NAME", complete: completeSecrets}}
	cmd := &cobra.Command{
		Use:   "set",
		Short: "Store a secret, or replace its value",
		Long: `Store a secret, or replace its value: a token, user:password, or an SSH private key.

The value comes from --file or standard input, and on a terminal is asked for without
being shown. It is never an argument, which the shell's history and other users could see.`,
		Example: `interlock secret set deploy-key --file ~/.ssh/interlock_ed25519
printenv FORGE_TOKEN | interlock secret set forge-token`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > len(operands) {
				// The usual message would repeat the value.
				return errors.New("a secret's value is never an argument: pipe it in, or use --file")
			}
			return checkOperands(operands, args)
		},
	}
	cmd.Flags().StringVar(&file, "file", "", "read the value from this `FILE` instead of standard input")
	completeFlagWithPaths(cmd, "file")
	return a.define(cmd, operands, online(func(ctx context.Context, api *client.Client, args []string) error {
		// A name that is refused is refused before anyone types a secret for it.
		if err := text.CheckName("secret", args[0]); err != nil {
			return err
		}
		value, err := a.readSecret(args[0], cmp.Or(file, "-"))
		if err != nil {
			return err
		}
		result, err := api.SetSecret(ctx, client.SetSecretInput{Name: args[0], Value: value})
		if err != nil {
			return err
		}
		if result.Existed {
			return printLine(a, result, "The secret %s has its new value.", result.Name)
		}
		return printLine(a, result, "The secret %s is stored.", result.Name)
	}))
}

func (a *app) readSecret(name, file string) (string, error) {
	if file == "-" && term.IsTerminal(int(a.stdin.Fd())) {
		return a.askForSecret(name)
	}
	value, err := a.readLimited("the secret", file, maxSecretBytes)
	switch {
	case err != nil:
		return "", err
	case len(bytes.TrimSpace(value)) == 0:
		return "", fault.New(fault.InvalidArgument, "the secret is empty").Try("pipe its value in, or use --file")
	case !utf8.Valid(value):
		return "", fault.New(fault.InvalidArgument, "the secret is not UTF-8 text").Try("save it as UTF-8")
	}
	return string(value), nil
}

// askForSecret reads in raw mode, where Ctrl-C is a key and not a signal, so the terminal is always put back.
func (a *app) askForSecret(name string) (value string, err error) {
	fd := int(a.stdin.Fd())
	before, err := term.MakeRaw(fd)
	if err != nil {
		return "", fmt.Errorf("turn off the terminal's echo: %w", err)
	}
	defer func() { err = cmp.Or(err, term.Restore(fd, before)) }()
	value, err = term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{a.stdin, a.out.Stderr}, "").ReadPassword("Value of " + name + " (not shown): ")
	switch {
	case errors.Is(err, io.EOF) || err == nil && value == "":
		return "", fault.New(fault.Cancelled, "no value was given, so nothing was stored")
	case strings.HasPrefix(value, "-----BEGIN"):
		return "", fault.New(fault.InvalidArgument, "a key has several lines, and only one is read from a terminal").Try("use --file")
	}
	return value, err
}

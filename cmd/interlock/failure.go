package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/text"
)

// The exit statuses.
const (
	exitDone       = 0
	exitFailed     = 1
	exitWrongUsage = 2
)

// problem is an error in the shape that the API gives one.
type problem struct {
	Message    string `json:"message"`
	Extensions struct {
		Code string `json:"code"`
		Hint string `json:"hint,omitempty"`
	} `json:"extensions"`
}

func problemOf(err error) problem {
	described := problem{Message: err.Error()}
	described.Extensions.Code = string(fault.CodeOf(err))
	if known, ok := errors.AsType[*fault.Error](err); ok {
		described.Extensions.Hint = known.Hint
	} else if known, ok := errors.AsType[*client.Error](err); ok {
		described.Extensions.Code, described.Extensions.Hint = string(known.Code), known.Hint
	}
	return described
}

// problems is the JSON of a failure. It is also embedded in results that a failure cut short.
type problems struct {
	Errors []problem `json:"errors,omitempty"`
}

// problemsOf takes nil, one error, or several.
func problemsOf(err error) problems {
	return problems{mapped(flatten(err), problemOf)}
}

// errorList is the failures of a command that went on after the first. Each is reported with its own code and hint.
type errorList []error

func (l errorList) Error() string { return errors.Join(l...).Error() }

// several gathers the errors that are not nil, and is nil if all are.
func several(errs ...error) error {
	if list := flatten(errs...); len(list) > 0 {
		return list
	}
	return nil
}

func flatten(errs ...error) errorList {
	var flat errorList
	for _, err := range errs {
		if list, ok := errors.AsType[errorList](err); ok {
			flat = append(flat, list...)
		} else if err != nil {
			flat = append(flat, err)
		}
	}
	return flat
}

// usageError is a mistake in the command line that only the command's action can see.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func wrongUsage(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// fail reports why cmd failed, and returns the exit status.
func (a *app) fail(cmd *cobra.Command, err error) int {
	status := exitFailed
	if _, mistaken := errors.AsType[usageError](err); mistaken || !a.started {
		status = exitWrongUsage
		hint := cmp.Or(problemOf(err).Extensions.Hint, usageHint(cmd))
		err = fault.New(fault.InvalidArgument, "%v", err).Try("%s", hint)
	}
	failure := problemsOf(err)
	for _, problem := range failure.Errors {
		a.out.Say("%s", problem.Message)
		a.out.Try(problem.Extensions.Hint)
	}
	if a.out.JSON && !a.out.HasResult() {
		if err := console.Print(a.out, failure, nil); err != nil {
			a.out.Say("%v", err)
		}
	}
	return status
}

func usageHint(cmd *cobra.Command) string {
	if cmd.HasSubCommands() {
		return cmd.CommandPath() + " --help"
	}
	return fmt.Sprintf("%s  # or see: %s --help", firstExample(cmd), cmd.CommandPath())
}

// synonyms lists, for a word that other programs use, the commands that do the same here.
var synonyms = map[string][]string{
	"ls": {"list"}, "get": {"show"}, "status": {"show"}, "new": {"create"}, "add": {"create", "set"}, "create": {"set"}, "update": {"set"},
	"enqueue": {"add"}, "dequeue": {"remove"}, "cancel": {"remove"}, "why": {"explain"}, "unpause": {"resume"}, "unfreeze": {"resume"},
	"rm": {"remove", "delete", "revoke"}, "remove": {"delete", "revoke"}, "delete": {"archive", "revoke"},
}

func unknownCommand(parent *cobra.Command, typed string) error {
	err := fault.New(fault.InvalidArgument, "unknown command %q", parent.CommandPath()+" "+text.Clip(typed, 80))
	var names []string
	for _, cmd := range parent.Commands() {
		if slices.Contains(synonyms[typed], cmd.Name()) {
			return err.Try("%s --help", cmd.CommandPath())
		}
	}
	for _, cmd := range parent.Commands() {
		// Such as "interlock add" for "interlock queue add".
		if nested, _, _ := cmd.Find([]string{typed}); nested != cmd {
			return err.Try("%s --help", nested.CommandPath())
		}
		names = append(names, cmd.Name())
	}
	if nearest, found := text.Nearest(typed, names); found {
		return err.Try("%s %s --help", parent.CommandPath(), nearest)
	}
	return err.Try("%s --help", parent.CommandPath())
}

// flagMistake words an error of the flag parser.
func flagMistake(cmd *cobra.Command, err error) error {
	if before := cmd.Flags().Args(); cmd.HasSubCommands() && len(before) > 0 {
		return unknownCommand(cmd, before[0])
	}
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return fmt.Errorf("--%s: %w", invalid.GetFlag().Name, valueMistake(invalid.Unwrap()))
	}
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedShortnames() == "" {
		var names []string
		cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
		if nearest, found := text.Nearest(unknown.GetSpecifiedName(), names); found {
			return fmt.Errorf("%w; did you mean --%s?", err, nearest)
		}
	}
	return err
}

func valueMistake(err error) error {
	if number, ok := errors.AsType[*strconv.NumError](err); ok {
		wanted := "a whole number"
		if number.Func == "ParseBool" {
			wanted = "true or false"
		}
		return fmt.Errorf("%q is not %s", text.Clip(number.Num, 40), wanted)
	}
	return err
}

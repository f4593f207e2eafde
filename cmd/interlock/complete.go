package main

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
)

// completionTimeout keeps a server that is down from hanging the shell.
const (
	completionTimeout = 2 * time.Second
	maxCompletions    = 500
)

// A completer lists the values that an argument or a flag can take, given the arguments before it.
type completer func(ctx context.Context, args []string) ([]string, error)

var (
	queueOperand = operand{name: "QUEUE", complete: completeQueues}
	fileOperand  = operand{name: "FILE", isPath: true}
	itemOperand  = operand{name: "ITEM", complete: completeItems(func(client.Item) bool { return true })}
)

func (c completer) offer(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if c == nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
	defer cancel()
	values, err := c(ctx, args)
	if err != nil {
		cobra.CompDebugln(err.Error(), false)
	}
	return slices.DeleteFunc(mapped(values, console.OneLine), func(value string) bool {
		return !strings.HasPrefix(value, typed)
	}), cobra.ShellCompDirectiveNoFileComp
}

func completeFlag(cmd *cobra.Command, name string, complete completer) {
	mustRegister(cmd.RegisterFlagCompletionFunc(name, complete.offer))
}

// completeFlagWithPaths has the shell complete a flag with the names of files and folders.
func completeFlagWithPaths(cmd *cobra.Command, name string) {
	mustRegister(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)))
}

func mustRegister(err error) {
	if err != nil {
		panic("a completion names a flag that is missing, or names it twice: " + err.Error())
	}
}

func completeWords(words ...string) completer {
	return func(context.Context, []string) ([]string, error) { return words, nil }
}

// fromServer completes with the names of what list reads. Queue is the first argument, or empty.
func fromServer[T any](list func(ctx context.Context, api *client.Client, queue string) ([]T, error), name func(T) string) completer {
	return func(ctx context.Context, args []string) ([]string, error) {
		api, err := connect()
		if err != nil {
			return nil, err
		}
		queue := ""
		if len(args) > 0 {
			queue = args[0]
		}
		entries, err := list(ctx, api, queue)
		return mapped(entries, name), err
	}
}

var completeQueues = fromServer(func(ctx context.Context, api *client.Client, _ string) ([]client.Queue, error) {
	return client.Collect(api.Queues(ctx, client.QueueFilter{}), maxCompletions)
}, func(queue client.Queue) string { return queue.Name })

// completeItems offers the changes of a queue's live items that suit the command.
func completeItems(suits func(client.Item) bool) completer {
	return fromServer(func(ctx context.Context, api *client.Client, queue string) ([]client.Item, error) {
		items, err := client.Collect(api.Items(ctx, queue, client.ItemFilter{Closed: new(false)}), maxCompletions)
		return slices.DeleteFunc(items, func(item client.Item) bool { return !suits(item) }), err
	}, func(item client.Item) string { return item.Change })
}

var completeChecks = fromServer(func(ctx context.Context, api *client.Client, name string) ([]client.Check, error) {
	queue, err := api.Queue(ctx, name)
	return queue.Policy.Checks, err
}, func(check client.Check) string { return check.Name })

var completePostMergeChecks = fromServer(func(ctx context.Context, api *client.Client, name string) ([]client.Check, error) {
	queue, err := api.Queue(ctx, name)
	return queue.Policy.PostMerge.Checks, err
}, func(check client.Check) string { return check.Name })

var completeIncidents = fromServer(openIncidents, func(incident client.Incident) string { return shortID(incident.ID) })

var completeTokens = fromServer(func(ctx context.Context, api *client.Client, _ string) ([]client.Token, error) {
	return api.Tokens(ctx, "")
}, func(token client.Token) string { return token.Name })

var completeSecrets = fromServer(func(ctx context.Context, api *client.Client, _ string) ([]client.Secret, error) {
	return api.Secrets(ctx)
}, func(secret client.Secret) string { return secret.Name })

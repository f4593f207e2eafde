package main

import (
	"fmt"
	"iter"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
)

const defaultLimit = 50

// limitFlag adds --limit to a command that lists history, newest first.
func limitFlag(cmd *cobra.Command) *int {
	limit := defaultLimit
	countFlag(cmd, "limit", fmt.Sprintf("list only the newest `N`, or all if 0 (default %d)", limit), func(n int) { limit = n })
	return &limit
}

// newest gathers up to limit entries, and says so if there are more.
func newest[T any](a *app, list iter.Seq2[T, error], limit int) ([]T, error) {
	if limit == 0 {
		return client.Collect(list, 0)
	}
	entries, err := client.Collect(list, limit+1)
	if len(entries) > limit {
		a.out.Say("there are more than these %d; --limit 0 lists all", limit)
		entries = entries[:limit]
	}
	return entries, err
}

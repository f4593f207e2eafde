package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/domain/text"
	"github.com/interlock-mq/interlock/server"
)

func retentionFlags(cmd *cobra.Command, into *server.Retention) {
	*into = server.DefaultRetention
	keep := func(into *time.Duration, name, what string) {
		flag := parsedFlag{shown: text.Duration(*into), set: func(written string) (err error) {
			*into, err = parseRetention(written)
			return err
		}}
		if *into%day == 0 {
			flag.shown = fmt.Sprintf("%dd", *into/day)
		}
		cmd.Flags().Var(flag, name, "keep "+what+" for this `DURATION`, or forever")
	}
	keep(&into.Output, "keep-output", "what checks and pipelines printed")
	keep(&into.Finished, "keep-finished", "finished items, candidates and runs, apart from landings,")
	keep(&into.Mirrors, "keep-mirrors", "unused mirrors and git objects")
	keep(&into.StrayRefs, "keep-stray-refs", "Interlock's refs that no candidate has")
}

// parseRetention refuses 0, which some would take for "not at all" and others for "for ever".
func parseRetention(written string) (time.Duration, error) {
	if strings.EqualFold(strings.TrimSpace(written), "forever") {
		return 0, nil
	}
	keep, err := parseDuration(written)
	if err != nil || keep == 0 {
		return 0, fmt.Errorf("%q is not a duration above 0, such as 30d or 12h, or the word forever", text.Clip(written, 40))
	}
	return keep, nil
}

package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/text"
	"github.com/interlock-mq/interlock/eventstore"
)

const timeSyntax = " (RFC 3339, or a date for the start of that day in this machine's time zone)"

// timeLayouts include the one that commands print. Day-first and month-first dates cannot be told apart, so are refused.
var timeLayouts = []string{
	"2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05 -0700", "2006-01-02 15:04:05Z0700", "2006-01-02 15:04Z07:00",
	time.DateTime, "2006-01-02 15:04", time.DateOnly,
}

func parseTime(written string, zone *time.Location) (time.Time, error) {
	spaced := strings.Replace(strings.ToUpper(strings.TrimSpace(written)), "T", " ", 1)
	for _, layout := range timeLayouts {
		// The zero time would mean that none was given.
		if at, err := time.ParseInLocation(layout, spaced, zone); err == nil && at.After(time.Time{}) {
			return at, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time such as 2030-01-31T09:00:00Z, or a date such as 2030-01-31", text.Clip(written, 60))
}

func timeFlag(cmd *cobra.Command, into *time.Time, name, usage string) {
	cmd.Flags().Var(parsedFlag{set: func(written string) (err error) {
		*into, err = parseTime(written, time.Local)
		return err
	}}, name, usage)
}

// pastFlag is timeFlag for a time that may also be given as how long ago it was.
func pastFlag(cmd *cobra.Command, into *time.Time, name, usage string) {
	cmd.Flags().Var(parsedFlag{set: func(written string) (err error) {
		var ago policy.Duration
		if ago.UnmarshalText([]byte(written)) == nil && ago > 0 {
			*into = time.Now().Add(-ago.Std())
		} else if *into, err = parseTime(written, time.Local); err != nil {
			return fmt.Errorf("%w, or a duration such as 2h", err)
		}
		return nil
	}}, name, usage)
}

func periodFlags(cmd *cobra.Command, into *client.Period) {
	timeFlag(cmd, &into.Since, "since", "from this `TIME` on"+timeSyntax)
	timeFlag(cmd, &into.Until, "until", "before this `TIME`, so a date leaves that day out")
}

func positionFlag(cmd *cobra.Command, into *string, name, usage string) {
	cmd.Flags().Var(parsedFlag{set: func(written string) error {
		if written = strings.TrimSpace(written); written == "0" {
			written = client.LogStart
		}
		position, err := eventstore.ParsePosition(written)
		*into = position.String()
		return err
	}}, name, usage)
}

// momentFlags lets a command look back.
func momentFlags(cmd *cobra.Command) *client.Moment {
	var moment client.Moment
	timeFlag(cmd, &moment.Time, "at", "as it stood at this `TIME`"+timeSyntax)
	positionFlag(cmd, &moment.Position, "position", "as it stood at this `POSITION` in the log, which \"interlock events\" prints")
	return &moment
}

package main

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/text"
	"github.com/interlock-mq/interlock/eventstore"
)

const timeSyntax = " (such as 2030-01-31, 2030-01-31T09:00:00Z, or 2h or 7d for that long ago)"

const day = 24 * time.Hour

// commandStart is what all of a command's flags count back from, so that 30d is whole days before the period's end.
var commandStart = time.Now()

// parseDuration also takes whole days, such as 7d.
func parseDuration(written string) (time.Duration, error) {
	if number, inDays := strings.CutSuffix(strings.ToLower(strings.TrimSpace(written)), "d"); inDays {
		if days, err := strconv.ParseUint(strings.TrimSpace(number), 10, 16); err == nil {
			return time.Duration(days) * day, nil
		}
	}
	var parsed policy.Duration
	if err := parsed.UnmarshalText([]byte(written)); err != nil {
		return 0, err
	}
	if parsed < 0 {
		return 0, fmt.Errorf("%s is negative", parsed)
	}
	return parsed.Std(), nil
}

// durationFlag adds a flag whose default is what *into holds.
func durationFlag(cmd *cobra.Command, into *time.Duration, name, usage string) {
	flag := parsedFlag{set: func(written string) (err error) {
		*into, err = parseDuration(written)
		return err
	}}
	if *into != 0 {
		flag.shown = text.Duration(*into)
	}
	cmd.Flags().Var(flag, name, usage)
}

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

// parsePast also takes a time that is given as how long before now it was.
func parsePast(written string, now time.Time) (time.Time, error) {
	if ago, err := parseDuration(written); err == nil && ago > 0 {
		return now.Add(-ago), nil
	}
	at, err := parseTime(written, now.Location())
	if err != nil {
		return at, fmt.Errorf("%w, or a duration such as 2h or 7d", err)
	}
	return at, nil
}

func timeFlag(cmd *cobra.Command, into *time.Time, name, usage string) {
	cmd.Flags().Var(parsedFlag{set: func(written string) (err error) {
		*into, err = parsePast(written, commandStart)
		return err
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

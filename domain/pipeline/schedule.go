package pipeline

import (
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // A schedule must fire on a machine that has no zone files too.

	cron "github.com/netresearch/go-cron"
	"go.yaml.in/yaml/v4"

	"github.com/interlock-mq/interlock/domain/form"
	"github.com/interlock-mq/interlock/domain/text"
)

// Schedule is the times at which a pipeline runs, by the wall clock of a time zone.
type Schedule struct {
	// Cron is five fields: minute, hour, day of the month, month and day of the week.
	Cron string `json:"cron"`
	// TimeZone is the zone of Cron.
	TimeZone string `json:"timeZone"`
}

// As in crontab, a day of the month and a day of the week are alternatives.
var cronParser = cron.MustNewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor | cron.DowOrDom)

func scheduleReader(into **Schedule) form.Reader {
	return func(node *yaml.Node) error {
		s := &Schedule{}
		if *into = s; node.Kind != yaml.MappingNode {
			return errors.New(`expected one schedule, as in {cron: "0 3 * * *", time_zone: UTC}`)
		}
		if err := form.Mapping(node, form.Key("cron", form.Verbatim(&s.Cron)), form.Key("time_zone", form.Verbatim(&s.TimeZone))); err != nil {
			return err
		}
		s.Cron = strings.Join(strings.Fields(s.Cron), " ")
		_, err := s.times()
		return err
	}
}

// aLeapYear is where the search for a schedule's first time starts, so that one for 29 February has one.
var aLeapYear = time.Date(2024, time.January, 1, 0, 0, 0, 0, time.UTC)

func (s Schedule) times() (*cron.SpecSchedule, error) {
	if s.Cron == "" || s.TimeZone == "" {
		return nil, errors.New("it needs cron and time_zone")
	}
	zone, err := time.LoadLocation(s.TimeZone)
	if err != nil || s.TimeZone == "Local" {
		return nil, fmt.Errorf("%q is not a time zone such as Europe/Berlin or UTC", text.Clip(s.TimeZone, 60))
	}
	if strings.Contains(s.Cron, "=") || strings.HasPrefix(s.Cron, "@every") {
		return nil, fmt.Errorf("%q is not five fields, such as 0 3 * * *", text.Clip(s.Cron, 60))
	}
	parsed, err := cronParser.Parse(s.Cron)
	times, isSpec := parsed.(*cron.SpecSchedule)
	if err != nil || !isSpec {
		return nil, fmt.Errorf("%q is not five fields, such as 0 3 * * *: %s", text.Clip(s.Cron, 60), text.Clip(fmt.Sprint(err), 200))
	}
	if times.Location = zone; times.Next(aLeapYear).IsZero() {
		return nil, fmt.Errorf("%q never comes", text.Clip(s.Cron, 60))
	}
	return times, nil
}

// Next returns the schedule's first time after another, or zero. Where clocks go back, a time of day comes once.
func (s Schedule) Next(after time.Time) time.Time {
	times, err := s.times()
	if err != nil {
		return time.Time{}
	}
	const everyHour = 1<<24 - 1
	next := times.Next(after)
	for times.Hour&everyHour != everyHour && !next.IsZero() && isRepeated(next.In(times.Location)) {
		next = times.Next(next)
	}
	return next.UTC()
}

// isRepeated reports whether the wall clock has shown this time before.
func isRepeated(at time.Time) bool {
	changed, _ := at.ZoneBounds()
	_, before := changed.Add(-time.Second).Zone()
	_, now := at.Zone()
	return !changed.IsZero() && at.Sub(changed) < time.Duration(before-now)*time.Second
}

package policy

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // A window must open on a machine that has no zone files too.

	"go.yaml.in/yaml/v4"

	"github.com/interlock-mq/interlock/domain/form"
	"github.com/interlock-mq/interlock/domain/text"
)

// MaxFreezeWindows bounds a policy's windows.
const MaxFreezeWindows = 50

// FreezeWindow is a time in which nothing lands. Its ends are both daily ("22:00"), both weekly ("Fri 16:00") or
// both dates ("2030-12-24 12:00"), by the wall clock of its time zone.
type FreezeWindow struct {
	Name     string `json:"name" yaml:"name"`
	From     string `json:"from" yaml:"from"`
	Until    string `json:"until" yaml:"until"`
	TimeZone string `json:"timeZone" yaml:"time_zone"`
	// AllowHotfixes lets emergencies land.
	AllowHotfixes bool `json:"allowHotfixes,omitempty" yaml:"allow_hotfixes,omitempty"`
}

func freezeWindowReader(w *FreezeWindow) form.Reader {
	return func(node *yaml.Node) error {
		return form.Mapping(node,
			form.Key("name", form.Verbatim(&w.Name)),
			form.Key("from", form.Verbatim(&w.From)),
			form.Key("until", form.Verbatim(&w.Until)),
			form.Key("time_zone", form.Verbatim(&w.TimeZone)),
			form.Key("allow_hotfixes", form.Boolean(&w.AllowHotfixes)),
		)
	}
}

// moment is one end of a window: a wall-clock time, kept as if in UTC, that recurs every so many days, or 0.
type moment struct {
	wall      time.Time
	everyDays int
}

// aSunday anchors the moments that recur.
var aSunday = time.Date(2023, 1, 1, 0, 0, 0, 0, time.UTC)

func parseMoment(written string) (moment, error) {
	words := strings.Fields(written)
	for _, layout := range []string{"2006-01-02 15:04", "2006-01-02T15:04", "2006-01-02"} {
		if wall, err := time.Parse(layout, strings.Join(words, " ")); err == nil {
			return moment{wall: wall}, nil
		}
	}
	parsed := moment{aSunday, 1}
	for day := time.Sunday; day <= time.Saturday && len(words) > 0; day++ {
		if strings.EqualFold(words[0], day.String()) || strings.EqualFold(words[0], day.String()[:3]) {
			parsed, words = moment{aSunday.AddDate(0, 0, int(day)), 7}, words[1:]
			break
		}
	}
	if parsed.everyDays == 7 && len(words) == 0 {
		return parsed, nil
	}
	clock, err := time.Parse("15:04", strings.Join(words, " "))
	if err != nil {
		return moment{}, fmt.Errorf("%q is not a time such as 22:00, Fri 16:00 or 2030-12-24 12:00", text.Clip(written, 40))
	}
	parsed.wall = parsed.wall.Add(time.Duration(clock.Hour())*time.Hour + time.Duration(clock.Minute())*time.Minute)
	return parsed, nil
}

// in returns the moment as it falls a number of days later in a zone.
func (m moment) in(zone *time.Location, days int) time.Time {
	return time.Date(m.wall.Year(), m.wall.Month(), m.wall.Day()+days, m.wall.Hour(), m.wall.Minute(), 0, 0, zone).UTC()
}

type schedule struct {
	from, until moment
	zone        *time.Location
}

// zones spares each forecast the parsing of a zone for every item.
var zones sync.Map

func zoneNamed(name string) (*time.Location, error) {
	if known, found := zones.Load(name); found {
		return known.(*time.Location), nil
	}
	zone, err := time.LoadLocation(name)
	if err == nil {
		zones.Store(name, zone)
	}
	return zone, err
}

func (w FreezeWindow) schedule() (schedule, error) {
	from, fromErr := parseMoment(w.From)
	until, untilErr := parseMoment(w.Until)
	zone, zoneErr := zoneNamed(w.TimeZone)
	switch {
	case w.From == "" || w.Until == "" || w.TimeZone == "":
		return schedule{}, errors.New("it needs from, until and time_zone")
	case fromErr != nil || untilErr != nil:
		return schedule{}, cmp.Or(fromErr, untilErr)
	case zoneErr != nil || w.TimeZone == "Local":
		return schedule{}, fmt.Errorf("%q is not a time zone such as Europe/Berlin or UTC", text.Clip(w.TimeZone, 60))
	case from.everyDays != until.everyDays:
		return schedule{}, errors.New("from and until must both be times of day, both have a weekday, or both have a date")
	case from.wall.Equal(until.wall) || from.everyDays == 0 && until.wall.Before(from.wall):
		return schedule{}, errors.New("it must end after it starts")
	case until.wall.Before(from.wall):
		until.wall = until.wall.AddDate(0, 0, until.everyDays)
	}
	return schedule{from, until, zone}, nil
}

// next returns the first opening that has not ended by now.
func (s schedule) next(now time.Time) (from, until time.Time, found bool) {
	period, days := s.from.everyDays, 0
	if period > 0 {
		days = (int(now.Sub(s.until.wall)/(24*time.Hour))/period - 2) * period
		for !s.until.in(s.zone, days).After(now) {
			days += period
		}
	}
	from, until = s.from.in(s.zone, days), s.until.in(s.zone, days)
	return from, until, until.After(now)
}

// Freeze is a window that is open.
type Freeze struct {
	Name          string    `json:"name"`
	Until         time.Time `json:"until"`
	AllowHotfixes bool      `json:"allowHotfixes"`
}

// FreezeAt returns the strictest window that is open, or nil, and the next time at which any opens or closes, or zero.
func (p Policy) FreezeAt(now time.Time) (open *Freeze, changes time.Time) {
	for _, window := range p.FreezeWindows {
		schedule, err := window.schedule()
		if err != nil {
			// It was valid when it was stored, so this machine has lost its zone. Holding is the safe side.
			return &Freeze{Name: window.Name}, time.Time{}
		}
		next, until, found := schedule.next(now)
		if !found {
			continue
		}
		if !next.After(now) {
			next = until
			if open == nil || open.AllowHotfixes && !window.AllowHotfixes || open.AllowHotfixes == window.AllowHotfixes && until.After(open.Until) {
				open = &Freeze{window.Name, until, window.AllowHotfixes}
			}
		}
		if changes.IsZero() || next.Before(changes) {
			changes = next
		}
	}
	return open, changes
}

func (p Policy) validateWindows() error {
	for _, window := range p.FreezeWindows {
		if window.Name == "" {
			return invalid("a freeze window has no name").Try("give it one, which tells those who wait what holds them")
		}
		if err := text.CheckLine("a freeze window's name", window.Name, MaxCheckNameBytes); err != nil {
			return err
		}
		if _, err := window.schedule(); err != nil {
			return invalid("the freeze window %q: %v", window.Name, err)
		}
	}
	return inRange("the number of freeze_windows", len(p.FreezeWindows), 0, MaxFreezeWindows)
}

package sim

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/text"
)

// StandardWorkloads is the file that is simulated when none is given.
//
//go:embed workloads.json
var StandardWorkloads []byte

// Bounds on a file of workloads.
const (
	MaxFileBytes = 256 << 10
	maxChanges   = 100_000
	// maxMinutes keeps the virtual clock within a time.Duration. It is 50 years.
	maxMinutes = 50 * 365 * 24 * 60
)

// Workload is a team and its CI. docs/simulator.md describes each field.
type Workload struct {
	Name           string
	Changes, Slots int
	PerHour        float64
	CIMinutes      float64
	CISigma        float64
	Bad, Clash     float64
	Flake          float64
	RequeueMinutes float64
	// HorizonMinutes is 0 for one and a half times the last arrival's time.
	HorizonMinutes float64
}

// setting is one key of a workload.
type setting struct {
	key             string
	least, most     float64
	whole, required bool
	store           func(*Workload, float64)
}

var settings = []setting{
	{"changes", 1, maxChanges, true, true, func(w *Workload, v float64) { w.Changes = int(v) }},
	{"per_hour", 0.01, 1e9, false, true, func(w *Workload, v float64) { w.PerHour = v }},
	{"slots", 1, policy.MaxSlots, true, true, func(w *Workload, v float64) { w.Slots = int(v) }},
	{"ci_minutes", 0.01, 10_000, false, true, func(w *Workload, v float64) { w.CIMinutes = v }},
	{"ci_sigma", 0, 2, false, false, func(w *Workload, v float64) { w.CISigma = v }},
	{"bad", 0, 1, false, false, func(w *Workload, v float64) { w.Bad = v }},
	{"clash", 0, 1, false, false, func(w *Workload, v float64) { w.Clash = v }},
	{"flake", 0, 0.9, false, false, func(w *Workload, v float64) { w.Flake = v }},
	{"requeue_minutes", 0, 100_000, false, false, func(w *Workload, v float64) { w.RequeueMinutes = v }},
	{"horizon_minutes", 1, maxMinutes, false, false, func(w *Workload, v float64) { w.HorizonMinutes = v }},
}

func invalid(format string, args ...any) *fault.Error {
	return fault.New(fault.InvalidArgument, format, args...)
}

const exampleFile = `{"team": {"changes": 2000, "per_hour": 6, "slots": 4, "ci_minutes": 15, "bad": 0.05}}`

// ParseWorkloads reads a JSON object of workloads by name, and keeps their order.
func ParseWorkloads(saved []byte) ([]Workload, error) {
	file, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), saved)
	if err != nil {
		return nil, invalid("the workloads cannot be read as text: %v", err)
	}
	if syntax, broken := errors.AsType[*json.SyntaxError](json.Unmarshal(file, new(json.RawMessage))); broken {
		line := 1 + bytes.Count(bytes.TrimRight(file[:syntax.Offset], "\r\n"), []byte("\n"))
		return nil, invalid("line %d of the workloads is not JSON: %v", line, syntax).Try("write them as: %s", exampleFile)
	}
	var workloads []Workload
	err = eachMember("the file", file, func(name string, value json.RawMessage) error {
		workload, err := parseWorkload(name, value)
		workloads = append(workloads, workload)
		return err
	})
	if err == nil && len(workloads) == 0 {
		err = invalid("the file has no workloads").Try("write them as: %s", exampleFile)
	}
	return workloads, err
}

// eachMember goes through an object of valid JSON in order.
func eachMember(what string, object []byte, visit func(key string, value json.RawMessage) error) error {
	decoder := json.NewDecoder(bytes.NewReader(object))
	if opening, err := decoder.Token(); err != nil || opening != json.Delim('{') {
		return invalid("%s is not a JSON object", what).Try("write workloads as: %s", exampleFile)
	}
	seen := map[string]bool{}
	for decoder.More() {
		token, err := decoder.Token()
		var value json.RawMessage
		if err := errors.Join(err, decoder.Decode(&value)); err != nil {
			return invalid("%s cannot be read: %v", what, err)
		}
		key := fmt.Sprint(token)
		if seen[key] {
			return invalid("%s has %q twice", what, text.Clip(key, 80))
		}
		seen[key] = true
		if err := visit(key, value); err != nil {
			return err
		}
	}
	return nil
}

func parseWorkload(name string, object []byte) (Workload, error) {
	workload, what := Workload{Name: name, RequeueMinutes: 30}, fmt.Sprintf("the workload %q", text.Clip(name, 80))
	if strings.TrimSpace(name) == "" {
		return workload, invalid("a workload has no name")
	}
	if err := text.CheckLine("a workload's name", name, 100); err != nil {
		return workload, err
	}
	var keys, missing []string
	for _, s := range settings {
		if keys = append(keys, s.key); s.required {
			missing = append(missing, s.key)
		}
	}
	err := eachMember(what, object, func(key string, written json.RawMessage) error {
		i := slices.Index(keys, key)
		if i < 0 {
			return unknown(what+" has no setting", key, keys)
		}
		missing = slices.DeleteFunc(missing, func(other string) bool { return other == key })
		return settings[i].read(&workload, what, written)
	})
	switch {
	case err != nil:
		return workload, err
	case len(missing) > 0:
		return workload, invalid("%s lacks %s", what, text.List(missing, len(missing)))
	case float64(workload.Changes)*60/workload.PerHour > maxMinutes:
		return workload, invalid("the changes of %s would take over 50 years to arrive", what).Try("lower changes, or raise per_hour")
	}
	return workload, nil
}

func (s setting) read(into *Workload, what string, written json.RawMessage) error {
	var value *float64
	if json.Unmarshal(written, &value) == nil && value != nil && *value >= s.least && *value <= s.most && (!s.whole || *value == math.Trunc(*value)) {
		s.store(into, *value)
		return nil
	}
	kind := "a number"
	if s.whole {
		kind = "a whole number"
	}
	err := invalid("in %s, %s is %s, and must be %s from %v to %s", what, s.key, text.Clip(string(written), 40), kind, s.least, figure(s.most))
	switch {
	case written[0] == '"':
		return err.Try("write it without quotes")
	case s.most <= 1:
		return err.Try("write a share, such as 0.05 for 5%%")
	}
	return err
}

func figure(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }

func unknown(lack, name string, choices []string) error {
	err := invalid("%s %q", lack, text.Clip(name, 80))
	if nearest, found := text.Nearest(name, choices); found {
		return err.Try("did you mean %s?", nearest)
	}
	return err.Try("choose from %s", text.List(choices, 20))
}

// Only keeps the workloads that are named, or all if none is.
func Only(workloads []Workload, names []string) ([]Workload, error) {
	var known []string
	for _, workload := range workloads {
		known = append(known, workload.Name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, unknown("there is no workload", name, known)
		}
	}
	return slices.DeleteFunc(slices.Clone(workloads), func(w Workload) bool { return len(names) > 0 && !slices.Contains(names, w.Name) }), nil
}

package policy

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/interlock-mq/interlock/domain/form"
	"github.com/interlock-mq/interlock/domain/text"
)

// Duration is written as people write it, such as "90s" or "1h30m", in files and in events.
type Duration time.Duration

// Std converts to the standard type.
func (d Duration) Std() time.Duration { return time.Duration(d) }

func (d Duration) String() string { return text.Duration(d.Std()) }

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(written []byte) error {
	parsed, err := time.ParseDuration(strings.ToLower(strings.Join(strings.Fields(string(written)), "")))
	if err != nil {
		return fmt.Errorf("%q is not a duration with a unit, such as 90s, 10m or 1h30m", text.Clip(string(written), 40))
	}
	*d = Duration(parsed)
	return nil
}

func duration(into *Duration) form.Reader {
	return form.Scalar(func(written string) error { return into.UnmarshalText([]byte(written)) })
}

// TimeLimit refuses 0, which elsewhere means "no limit" and here would mean the default.
func TimeLimit(into *Duration) form.Reader {
	return func(node *yaml.Node) error {
		if err := duration(into)(node); err != nil || *into != 0 {
			return err
		}
		return errors.New("every wait has a limit, so it cannot be 0")
	}
}

package policy

import (
	"fmt"
	"strings"
	"time"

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

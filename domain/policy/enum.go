package policy

import (
	"fmt"
	"strings"

	"github.com/interlock-mq/interlock/domain/form"
	"github.com/interlock-mq/interlock/domain/text"
)

// Spell writes an enum's value as files and flags do: FAST_FORWARD is fast-forward.
func Spell[T ~string](value T) string {
	return strings.ReplaceAll(strings.ToLower(string(value)), "_", "-")
}

// ParseEnum reads one of choices in any letter case, with dashes, underscores or spaces between its words.
func ParseEnum[T ~string](written string, choices []T) (T, error) {
	wanted := Spell(strings.Join(strings.Fields(written), "-"))
	for _, choice := range choices {
		if Spell(choice) == wanted {
			return choice, nil
		}
	}
	return "", fmt.Errorf("%q is not one of: %s", text.Clip(written, 40), spellAll(choices))
}

func spellAll[T ~string](values []T) string { return strings.Join(spellEach(values), ", ") }

func spellEach[T ~string](values []T) []string {
	spelt := make([]string, len(values))
	for i, value := range values {
		spelt[i] = Spell(value)
	}
	return spelt
}

func enum[T ~string](into *T, choices []T) form.Reader {
	return form.Scalar(func(written string) (err error) {
		*into, err = ParseEnum(written, choices)
		return err
	})
}

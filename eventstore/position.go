package eventstore

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"fmt"
)

// Position is an event's place among all streams. Positions rise with gaps and belong to one log:
// compare and store them, but never compute one.
type Position struct {
	Commit, Prepare uint64
}

// Start is the position before every event.
var Start = Position{}

// Compare returns -1, 0 or 1 as p is before, at or after other.
func (p Position) Compare(other Position) int {
	return cmp.Or(cmp.Compare(p.Commit, other.Commit), cmp.Compare(p.Prepare, other.Prepare))
}

// String has a fixed width, so that positions sort as text too.
func (p Position) String() string {
	return hex.EncodeToString(binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, p.Commit), p.Prepare))
}

// ParsePosition reads what String wrote.
func ParsePosition(text string) (Position, error) {
	raw, err := hex.DecodeString(text)
	if err != nil || len(raw) != 16 {
		return Position{}, fmt.Errorf("%.40q is not a log position, which has 32 hexadecimal digits", text)
	}
	return Position{Commit: binary.BigEndian.Uint64(raw), Prepare: binary.BigEndian.Uint64(raw[8:])}, nil
}

// MarshalText implements encoding.TextMarshaler.
func (p Position) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Position) UnmarshalText(text []byte) (err error) {
	*p, err = ParsePosition(string(text))
	return err
}

package archive

import (
	"bytes"
	"encoding/json"
	"fmt"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/interlock-mq/interlock/eventstore"
)

const (
	formatName    = "interlock-log"
	formatVersion = 1
	// lineBytesMax leaves room for the largest event in its longest encoding.
	lineBytesMax = 4 * eventstore.MaxAppendBytes
)

// opening is a file's first line.
type opening struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

func openingLine() []byte {
	return fmt.Appendf(nil, `{"format":%q,"version":%d}`+"\n", formatName, formatVersion)
}

// closing is its last.
type closing struct {
	End *Summary `json:"end"`
}

// eventLine is every line between. Of each pair of payload fields, at most one is set.
type eventLine struct {
	Stream   string              `json:"stream"`
	Revision eventstore.Revision `json:"revision"`
	// Position is in the log that was exported, where it serves to resume.
	Position       eventstore.Position `json:"position"`
	ID             uuid.UUID           `json:"id"`
	Type           string              `json:"type"`
	Data           json.RawMessage     `json:"data,omitempty"`
	DataBase64     []byte              `json:"dataBase64,omitempty"`
	Metadata       json.RawMessage     `json:"metadata,omitempty"`
	MetadataBase64 []byte              `json:"metadataBase64,omitempty"`
}

func lineOf(event eventstore.Recorded) eventLine {
	line := eventLine{Stream: event.Stream, Revision: event.Revision, Position: event.Position, ID: event.ID, Type: event.Type}
	line.Data, line.DataBase64 = inlineOrBase64(event.Data)
	line.Metadata, line.MetadataBase64 = inlineOrBase64(event.Metadata)
	return line
}

func (l eventLine) event() eventstore.Recorded {
	event := eventstore.Event{ID: l.ID, Type: l.Type, Data: l.Data, Metadata: l.Metadata}
	if l.Data == nil {
		event.Data = l.DataBase64
	}
	if l.Metadata == nil {
		event.Metadata = l.MetadataBase64
	}
	return eventstore.Recorded{Event: event, Stream: l.Stream, Revision: l.Revision, Position: l.Position}
}

// inlineBracketsMax keeps a line within the depth of nesting that encoding/json reads.
const inlineBracketsMax = 9000

// inlineOrBase64 keeps a payload readable when encoding and decoding its line would give back the very same bytes.
func inlineOrBase64(payload []byte) (inline json.RawMessage, encoded []byte) {
	var compact bytes.Buffer
	if bytes.HasPrefix(payload, []byte("{")) && utf8.Valid(payload) &&
		bytes.Count(payload, []byte("{"))+bytes.Count(payload, []byte("[")) < inlineBracketsMax &&
		json.Compact(&compact, payload) == nil && compact.Len() == len(payload) {
		return payload, nil
	}
	return nil, payload
}

// appendLine leaves <, > and & alone, since escaping them would change inline payloads.
func appendLine[T eventLine | closing](lines *bytes.Buffer, line T) error {
	encoder := json.NewEncoder(lines)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(line)
}

package audit

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/reservation"
	"github.com/interlock-mq/interlock/domain/text"
	"github.com/interlock-mq/interlock/domain/webhook"
	"github.com/interlock-mq/interlock/eventstore"
)

// maxLineBytes is more than any event's record can take.
const maxLineBytes = 2 * eventstore.MaxAppendBytes

// Verdict is what a sound export proves.
type Verdict struct {
	Closing
	// Complete is true when every stream in the export is whole. Otherwise its events are genuine, but only the
	// signature says that no other matched the filter.
	Complete bool
	Landings []Landing
}

func unsound(format string, args ...any) *fault.Error {
	return fault.New(fault.FailedPrecondition, format, args...)
}

type verifier struct {
	line   int
	events int64
	digest hash.Hash
	tips   map[string]eventstore.Tip
	last   eventstore.Position
	// gap is the first place where a stream skips events, which is a fault unless the export turns out to be filtered.
	gap      error
	landings landings
	closing  *closingLine
	// closingIsBare is false when its line holds more, or other, than was written. The signature does not cover that.
	closingIsBare bool
	inArray       bool
}

// Verify reads a whole export. It finds an altered, dropped, added or reordered event, and a file that was cut off.
// How the file was saved does not matter: line endings, a BOM, UTF-16, blank lines, spaces between tokens and
// lines wrapped in a JSON array are all accepted.
func Verify(file io.Reader, key ed25519.PublicKey) (Verdict, error) {
	v := &verifier{digest: sha256.New(), tips: map[string]eventstore.Tip{}}
	lines := bufio.NewScanner(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxLineBytes)
	var unreadable error
	var compact bytes.Buffer
	for lines.Scan() {
		v.line++
		line := v.unwrap(bytes.TrimSpace(lines.Bytes()))
		if len(line) == 0 {
			continue
		}
		if unreadable != nil {
			return Verdict{}, unreadable
		}
		// A line that is not JSON is damage, unless it is the last: then the file was cut there.
		if compact.Reset(); json.Compact(&compact, line) != nil {
			unreadable = v.unreadable(line)
		} else if err := v.take(compact.Bytes()); err != nil {
			return Verdict{}, err
		}
	}
	if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		return Verdict{}, unsound("line %d is longer than any record, so this is not an audit export", v.line+1)
	} else if err != nil {
		return Verdict{}, fmt.Errorf("read the export: %w", err)
	}
	if unreadable != nil && (v.closing != nil || v.events == 0) {
		return Verdict{}, unreadable
	}
	if unreadable != nil {
		return Verdict{}, unsound("the export is cut off, or its last line is damaged: it has no closing record that can be read").Try("export it again")
	}
	return v.conclude(key)
}

// unwrap strips the brackets and commas of an export that was printed as one JSON value.
func (v *verifier) unwrap(line []byte) []byte {
	switch {
	case !v.inArray && v.events == 0 && v.closing == nil && string(line) == "[":
		v.inArray = true
		return nil
	case !v.inArray:
		return line
	case v.closing != nil && string(line) == "]":
		return nil
	}
	return bytes.TrimSuffix(line, []byte(","))
}

const untouchedHint = "verify the file as it was exported: a signature does not survive reformatting"

func (v *verifier) unreadable(line []byte) error {
	if v.events == 0 && bytes.HasPrefix(line, []byte("id,event")) {
		return fault.New(fault.InvalidArgument, "this is a CSV export, which has no hashes to verify").Try("export again with --format jsonl")
	}
	return unsound("line %d is not JSON, so the file is damaged, cut off, or not an audit export", v.line).Try(untouchedHint)
}

func (v *verifier) take(line []byte) error {
	if v.closing != nil {
		return unsound("line %d comes after the closing record", v.line)
	}
	var parsed struct {
		Record
		closingLine
	}
	if err := json.Unmarshal(line, &parsed); err != nil || parsed.Closing == nil && parsed.Metadata == nil {
		return unsound("line %d is not a record of an audit export", v.line).Try("give a file from \"interlock audit export\", as it was written")
	}
	if parsed.Closing != nil {
		written, err := json.Marshal(parsed.closingLine)
		v.closing, v.closingIsBare = &parsed.closingLine, err == nil && bytes.Equal(written, line)
		return nil
	}
	v.events++
	v.digest.Write(line)
	v.digest.Write([]byte("\n"))
	if err := v.check(parsed.Record); err != nil {
		return err
	}
	return v.landings.note(parsed.Record)
}

func (v *verifier) check(record Record) error {
	which := fmt.Sprintf("line %d (%s, event %d of %s)", v.line, text.Clip(record.Event, 80), record.Revision, text.Clip(record.Stream, 200))
	header, err := eventstore.Open(record.stored())
	key, _ := queue.KeyOf(record.Stream)
	if err != nil || header.Actor != record.Actor || !header.At.Equal(record.At) || key.Name != record.Queue {
		return unsound("%s has been altered: it does not match its hash", which).Try(untouchedHint)
	}
	tip, seen := v.tips[record.Stream]
	if !seen {
		tip = eventstore.EmptyTip
	}
	switch {
	case record.Revision <= tip.Revision || record.Position.Compare(v.last) <= 0:
		return unsound("%s is out of order, or repeated", which)
	case record.Revision > tip.Revision+1 && isShared(record.Stream):
	case record.Revision > tip.Revision+1:
		v.gap = cmp.Or[error](v.gap, unsound("%s before %s: an event has been dropped", missing(tip.Revision+1, record.Revision-1), which))
	case header.PreviousHash != tip.Hash:
		return unsound("%s does not follow the event before it: one of the two has been replaced", which)
	}
	v.tips[record.Stream], v.last = eventstore.Tip{Revision: record.Revision, Hash: header.Hash}, record.Position
	return nil
}

// isShared reports whether a stream has other tenants' events too, which leave gaps in this one's export.
func isShared(stream string) bool {
	return stream == access.TokenStream || stream == reservation.Stream || stream == webhook.Stream
}

func missing(first, last eventstore.Revision) string {
	if first == last {
		return fmt.Sprintf("event %d is missing", first)
	}
	return fmt.Sprintf("events %d to %d are missing", first, last)
}

func (v *verifier) conclude(key ed25519.PublicKey) (Verdict, error) {
	if v.closing == nil && v.events == 0 {
		return Verdict{}, unsound("the file is empty").Try("export it again")
	}
	if v.closing == nil {
		return Verdict{}, unsound("the export is cut off: it has no closing record after %s", text.Count(int(v.events), "event")).Try("export it again")
	}
	if !ed25519.Verify(key, signed(v.closing.Closing), v.closing.Signature) {
		if v.closing.Key != FormatKey(key) {
			return Verdict{}, unsound("the export is not signed with the trusted key %s, but claims the key %s", FormatKey(key), text.Clip(v.closing.Key, 80)).
				Try("get the key of the server that made it, from someone you trust, and pass it with --key")
		}
		return Verdict{}, unsound("the closing record has been altered: it does not match its signature")
	}
	if !v.closingIsBare || v.closing.Key != FormatKey(key) {
		return Verdict{}, unsound("the closing record has been altered: its line is not as it was written").Try(untouchedHint)
	}
	verdict := Verdict{Landings: v.landings.found}
	if err := json.Unmarshal(v.closing.Closing, &verdict.Closing); err != nil || verdict.Format != formatName || verdict.Version != formatVersion {
		return Verdict{}, unsound("the export is in a format that this release does not know").Try("verify it with a newer one")
	}
	switch verdict.Complete = verdict.Scope.keepsStreamsWhole(); {
	case verdict.Complete && v.gap != nil:
		return Verdict{}, v.gap
	case v.events < verdict.Events:
		return Verdict{}, unsound("%s been dropped: the export was signed with %d, and has %d", haveOrHas(verdict.Events-v.events), verdict.Events, v.events)
	case v.events > verdict.Events:
		return Verdict{}, unsound("%s been added: the export was signed with %d, and has %d", haveOrHas(v.events-verdict.Events), verdict.Events, v.events)
	case hex.EncodeToString(v.digest.Sum(nil)) != verdict.SHA256:
		return Verdict{}, unsound("the records have been altered: they are not the ones that were signed")
	}
	return verdict, nil
}

func haveOrHas(events int64) string {
	if events == 1 {
		return "an event has"
	}
	return fmt.Sprintf("%d events have", events)
}

// Proves says in a sentence what the export shows, and what it does not.
func (v Verdict) Proves() string {
	if !v.Complete {
		return "The export is filtered, so it proves integrity but not completeness: every event in it is genuine and in order, " +
			"but the hash chain cannot show that none is missing between them."
	}
	whole := "every queue"
	if v.Scope.Queue != "" {
		whole = "the queue " + v.Scope.Queue
	} else if names := v.Scope.Readable; len(names) > 0 {
		whole = text.List(names, len(names))
	} else if !v.Scope.WithoutTokens {
		whole += " and token"
	}
	return fmt.Sprintf("The export is intact and complete: it has the whole history of %s up to %s.", whole, v.ExportedAt.UTC().Format("2006-01-02 15:04:05 MST"))
}

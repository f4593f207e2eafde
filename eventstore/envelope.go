package eventstore

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	fastjson "github.com/goccy/go-json"
	"github.com/google/uuid"
)

// Origin says who caused an append, when and how. Every event of the append carries it.
type Origin struct {
	Tenant string    `json:"tenant"`
	Actor  string    `json:"actor"`
	At     time.Time `json:"at"`
	// Cause names the command that was decided.
	Cause string `json:"cause"`
	// IdempotencyKey is the caller's name for the request, and RequestDigest what that request asked for.
	IdempotencyKey string `json:"idempotencyKey,omitempty"`
	RequestDigest  string `json:"requestDigest,omitempty"`
}

// Header is an event's metadata.
type Header struct {
	SchemaVersion int `json:"schemaVersion"`
	Origin
	// PreviousHash is the hash of the stream's previous event, and empty for its first.
	PreviousHash string `json:"previousHash,omitempty"`
	// EndsAppend marks the last event of a decision.
	EndsAppend bool `json:"endsAppend"`
	// Hash must stay the last field: it covers the stored bytes before it.
	Hash string `json:"hash"`
}

// Draft is an event before it is sealed.
type Draft struct {
	ID            uuid.UUID
	Type          string
	SchemaVersion int
	Data          []byte
}

// Tip is the end of a stream's hash chain.
type Tip struct {
	Revision Revision `json:"revision"`
	Hash     string   `json:"hash"`
}

// EmptyTip is the tip of a stream with no events.
var EmptyTip = Tip{Revision: NoStream}

// ErrBrokenChain is wrapped when a stored event is not the one that was sealed, or does not follow its predecessor.
var ErrBrokenChain = errors.New("the hash chain is broken")

const (
	hashDigits     = 2 * sha256.Size
	metadataEnding = `"}`
	lastEventMark  = `"endsAppend":true,"hash":"`
)

// Seal turns drafts into the events of one append after tip, and returns the tip that they lead to.
func Seal(stream string, tip Tip, origin Origin, drafts []Draft) ([]Event, Tip, error) {
	events := make([]Event, len(drafts))
	for i, draft := range drafts {
		header, err := json.Marshal(Header{
			SchemaVersion: draft.SchemaVersion, Origin: origin, PreviousHash: tip.Hash, EndsAppend: i == len(drafts)-1,
		})
		if err != nil {
			return nil, Tip{}, fmt.Errorf("encode the header of %s: %w", draft.Type, err)
		}
		event := Event{ID: draft.ID, Type: draft.Type, Data: draft.Data}
		covered := header[:len(header)-len(metadataEnding)]
		tip.Revision++
		digits := hashEvent(stream, tip.Revision, event, covered)
		tip.Hash = string(digits[:])
		event.Metadata = append(covered, tip.Hash+metadataEnding...) //nolint:gocritic // covered is ours to extend.
		events[i] = event
	}
	return events, tip, nil
}

// Open reads an event's header, having checked the event against its own hash.
func Open(event Recorded) (Header, error) {
	var header Header
	covered, sealed := coveredMetadata(event.Metadata)
	if !sealed || fastjson.Unmarshal(event.Metadata, &header) != nil {
		return Header{}, fmt.Errorf("%w: event %d of %s has no readable header", ErrBrokenChain, event.Revision, event.Stream)
	}
	digits, stored := hashEvent(event.Stream, event.Revision, event.Event, covered), event.Metadata[len(covered):]
	if header.Hash != string(digits[:]) || header.Hash != string(stored[:hashDigits]) || string(stored[hashDigits:]) != metadataEnding {
		return Header{}, fmt.Errorf("%w: event %d of %s does not match its hash", ErrBrokenChain, event.Revision, event.Stream)
	}
	return header, nil
}

// Extend returns the tip after an opened event, which must directly follow t.
func (t Tip) Extend(event Recorded, header Header) (Tip, error) {
	if event.Revision != t.Revision+1 || header.PreviousHash != t.Hash {
		return Tip{}, fmt.Errorf("%w: event %d of %s does not follow event %d", ErrBrokenChain, event.Revision, event.Stream, t.Revision)
	}
	return Tip{Revision: event.Revision, Hash: header.Hash}, nil
}

// LeavesAppendOpen reports whether more events of the same append follow, without decoding the header.
// An event that was never sealed leaves nothing open, so that it reaches a reader who can complain of it.
func (e Event) LeavesAppendOpen() bool {
	covered, sealed := coveredMetadata(e.Metadata)
	return sealed && !bytes.HasSuffix(covered, []byte(lastEventMark))
}

func coveredMetadata(metadata []byte) (covered []byte, sealed bool) {
	end := len(metadata) - hashDigits - len(metadataEnding)
	if end < 0 || !bytes.HasSuffix(metadata[:end], []byte(`"hash":"`)) {
		return nil, false
	}
	return metadata[:end], true
}

// hashEvent leaves out the position, which changes when a history moves to another log.
func hashEvent(stream string, revision Revision, event Event, coveredMetadata []byte) (digits [hashDigits]byte) {
	hash := sha256.New()
	var length [8]byte
	for _, field := range [][]byte{
		[]byte(stream), binary.BigEndian.AppendUint64(nil, uint64(revision)),
		event.ID[:], []byte(event.Type), event.Data, coveredMetadata,
	} {
		binary.BigEndian.PutUint64(length[:], uint64(len(field)))
		hash.Write(length[:])
		hash.Write(field)
	}
	hex.Encode(digits[:], hash.Sum(make([]byte, 0, sha256.Size)))
	return digits
}

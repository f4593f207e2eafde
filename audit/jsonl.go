package audit

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"hash"
	"io"
	"time"
)

// Writer writes an export in one format, in constant memory.
type Writer interface {
	Write(Record) error
	// Close ends the export. It is not called for one that failed.
	Close() error
}

type jsonLines struct {
	out     io.Writer
	records *json.Encoder
	digest  hash.Hash
	key     ed25519.PrivateKey
	closing Closing
}

// NewJSONLines writes the form that can be verified: a record a line, then a signed closing record.
func NewJSONLines(out io.Writer, key ed25519.PrivateKey, scope Scope, by string, at time.Time) Writer {
	digest := sha256.New()
	records := json.NewEncoder(io.MultiWriter(out, digest))
	// Escaping would alter the stored bytes.
	records.SetEscapeHTML(false)
	return &jsonLines{out, records, digest, key, Closing{Format: formatName, Version: formatVersion, Scope: scope, ExportedAt: at, ExportedBy: by}}
}

func (w *jsonLines) Write(record Record) error {
	w.closing.Events++
	return w.records.Encode(record)
}

func (w *jsonLines) Close() error {
	w.closing.SHA256 = hex.EncodeToString(w.digest.Sum(nil))
	closing, err := json.Marshal(w.closing)
	if err != nil {
		return err
	}
	public, _ := w.key.Public().(ed25519.PublicKey)
	return json.NewEncoder(w.out).Encode(closingLine{closing, FormatKey(public), ed25519.Sign(w.key, signed(closing))})
}

// Package backup writes and reads the file that holds all of an installation that replay cannot rebuild.
//
// It is a ZIP file: the ordinary tables, the log as "interlock log export" writes it, perhaps the keys, and last a
// manifest with the digest of each.
package backup

import (
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/eventstore/archive"
)

const (
	formatName    = "interlock-backup"
	formatVersion = 1

	manifestMember = "manifest.json"
	tablesMember   = "tables.jsonl"
	logMember      = "log.jsonl"
	keysFolder     = "keys/"
)

// The files that hold keys.
const (
	SecretKeyFile = "secret.key"
	AuditKeyFile  = "audit.key"
)

// KeyFiles names them all.
var KeyFiles = []string{SecretKeyFile, AuditKeyFile}

// Keys are the contents of KeyFiles, by name.
type Keys map[string][]byte

// ErrDamaged is wrapped by the refusal of a file that is no backup, has been altered, or is cut off.
var ErrDamaged = errors.New("the backup is damaged or cut off")

// Summary describes a backup.
type Summary struct {
	TakenAt time.Time       `json:"takenAt"`
	Log     archive.Summary `json:"log"`
	// Rows counts those of each table.
	Rows    map[string]int64 `json:"rows"`
	HasKeys bool             `json:"hasKeys"`
}

type manifest struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	// SHA256 has the digest of every other member.
	SHA256 map[string]string `json:"sha256"`
}

// Moment is when the tables were read, and where the log stood then.
type Moment struct {
	TakenAt time.Time `json:"takenAt"`
	// Schema is the database's latest migration.
	Schema int64 `json:"schema"`
	// The rest is the log's last event.
	Position eventstore.Position `json:"position"`
	Stream   string              `json:"stream"`
	Revision eventstore.Revision `json:"revision"`
	EventID  uuid.UUID           `json:"eventId"`
}

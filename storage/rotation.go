package storage

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/interlock-mq/interlock/domain/fault"
)

// The site's own secrets are kept under a name that no tenant can have.
const siteVault, webhookKeyName = "site:", "forge-webhooks"

// WebhookKey is what the secrets of forges' webhooks are made from. It derives from the site's first key, and is stored
// when that is rotated, since the forges go on signing with what they were given.
func (s *Secrets) WebhookKey(ctx context.Context) ([]byte, error) {
	stored, err := s.Get(ctx, siteVault, webhookKeyName)
	if code := fault.CodeOf(err); code != fault.NotFound && code != fault.FailedPrecondition {
		return stored, err
	}
	derived := sha256.Sum256(append([]byte("interlock webhooks\n"), s.ring.current().material...))
	return derived[:], nil
}

// Rotation is what RotateKey did.
type Rotation struct {
	KeyID string
	// Reencrypted counts the values that are now under the new key. Unreadable ones were under none that the file had.
	Reencrypted, Unreadable int
}

// RotateKey puts every secret under a new key, and forgets the old. It can be stopped at any moment and run again: the
// file has both keys on disk before any row needs the new one, and loses the old only once no row does.
func (s *Secrets) RotateKey(ctx context.Context) (rotation Rotation, err error) {
	webhookKey, err := s.WebhookKey(ctx)
	if err == nil {
		err = s.Put(ctx, siteVault, webhookKeyName, webhookKey)
	}
	if err != nil {
		return rotation, err
	}
	s.ring.mu.Lock()
	defer s.ring.mu.Unlock()
	if err := s.ring.replace(slices.Concat([]key{randomKey()}, s.ring.keys)); err != nil {
		return rotation, err
	}
	err = pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) (err error) {
		rotation, err = s.reencrypt(ctx, tx)
		return err
	})
	if err != nil {
		return rotation, fault.New(fault.Unavailable, "the secrets could not be encrypted anew, and the key file keeps the old key beside the new").
			Try("nothing is lost; run it again").Because(err)
	}
	return rotation, s.ring.replace(s.ring.keys[:1])
}

func (s *Secrets) reencrypt(ctx context.Context, tx pgx.Tx) (Rotation, error) {
	fresh := s.ring.keys[0]
	rotation := Rotation{KeyID: fresh.id}
	found, _ := tx.Query(ctx, `SELECT tenant, name, key_id, sealed FROM secrets FOR UPDATE`)
	rows, err := pgx.CollectRows(found, pgx.RowToStructByPos[sealedSecret])
	if err != nil {
		return rotation, fmt.Errorf("read the secrets: %w", err)
	}
	batch := &pgx.Batch{}
	// The old key is about to be forgotten, so a crash of the database must not undo this.
	batch.Queue(`SET LOCAL synchronous_commit = on`)
	for _, row := range rows {
		value, err := row.open(s.ring.keys)
		if err != nil {
			rotation.Unreadable++
			continue
		}
		batch.Queue(`UPDATE secrets SET key_id = $3, sealed = $4 WHERE tenant = $1 AND name = $2`,
			row.Tenant, row.Name, fresh.id, fresh.aead.Seal(nil, nil, value, binding(row.Tenant, row.Name)))
		if row.Tenant != siteVault {
			rotation.Reencrypted++
		}
	}
	return rotation, tx.SendBatch(ctx, batch).Close()
}

// KeyID names the key that encrypts, and does not give it away.
func (s *Secrets) KeyID() string { return s.ring.current().id }

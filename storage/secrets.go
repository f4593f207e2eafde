package storage

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/interlock-mq/interlock/domain/fault"
)

// Secrets holds credentials, encrypted with a key that the database never sees.
type Secrets struct {
	pool *pgxpool.Pool
	key  Key
}

// SecretInfo is all that may be shown of a secret.
type SecretInfo struct {
	Name      string
	UpdatedAt time.Time
}

// NewSecrets needs a migrated database.
func NewSecrets(pool *pgxpool.Pool, key Key) *Secrets { return &Secrets{pool: pool, key: key} }

// Put creates or replaces a secret.
func (s *Secrets) Put(ctx context.Context, tenant, name string, value []byte) error {
	_, err := s.pool.Exec(ctx, `
		INSERT INTO secrets (tenant, name, key_id, sealed) VALUES ($1, $2, $3, $4)
		ON CONFLICT (tenant, name) DO UPDATE SET key_id = excluded.key_id, sealed = excluded.sealed, updated_at = now()`,
		tenant, name, s.key.id, s.key.aead.Seal(nil, nil, value, binding(tenant, name)))
	if err != nil {
		return fmt.Errorf("store secret %q: %w", name, err)
	}
	return nil
}

// Get fails with fault.NotFound when there is no such secret.
func (s *Secrets) Get(ctx context.Context, tenant, name string) ([]byte, error) {
	var keyID string
	var sealed []byte
	err := s.pool.QueryRow(ctx, `SELECT key_id, sealed FROM secrets WHERE tenant = $1 AND name = $2`, tenant, name).Scan(&keyID, &sealed)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, fault.New(fault.NotFound, "there is no secret named %q", name).Try("interlock secret set %s", name)
	}
	if err != nil {
		return nil, fmt.Errorf("read secret %q: %w", name, err)
	}
	if keyID != s.key.id {
		return nil, fault.New(fault.FailedPrecondition, "secret %q was encrypted with key %s, but the server's key file holds key %s", name, keyID, s.key.id).
			Try("restore the original key file, or run `interlock secret set %s`", name)
	}
	value, err := s.key.aead.Open(nil, nil, sealed, binding(tenant, name))
	if err != nil {
		return nil, fault.New(fault.FailedPrecondition, "secret %q was altered in the database and cannot be decrypted", name).
			Try("interlock secret set %s", name).Because(err)
	}
	return value, nil
}

// List is ordered by name.
func (s *Secrets) List(ctx context.Context, tenant string) ([]SecretInfo, error) {
	rows, err := s.pool.Query(ctx, `SELECT name, updated_at FROM secrets WHERE tenant = $1 ORDER BY name COLLATE "C"`, tenant)
	if err != nil {
		return nil, fmt.Errorf("list secrets: %w", err)
	}
	secrets, err := pgx.CollectRows(rows, pgx.RowToStructByPos[SecretInfo])
	if err != nil {
		return nil, fmt.Errorf("list secrets: %w", err)
	}
	return secrets, nil
}

// Delete reports whether the secret existed.
func (s *Secrets) Delete(ctx context.Context, tenant, name string) (bool, error) {
	result, err := s.pool.Exec(ctx, `DELETE FROM secrets WHERE tenant = $1 AND name = $2`, tenant, name)
	if err != nil {
		return false, fmt.Errorf("delete secret %q: %w", name, err)
	}
	return result.RowsAffected() > 0, nil
}

// binding is authenticated with the value, so that a row copied to another tenant or name does not decrypt.
// Postgres text cannot hold the zero byte that separates the two.
func binding(tenant, name string) []byte { return []byte(tenant + "\x00" + name) }

package storage

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/interlock-mq/interlock/domain/fault"
)

// Secrets holds credentials, encrypted with a key that the database never sees.
type Secrets struct {
	pool *pgxpool.Pool
	ring *Keyring
}

// SecretInfo is all that may be shown of a secret.
type SecretInfo struct {
	Name      string
	UpdatedAt time.Time
}

// NewSecrets needs a migrated database.
func NewSecrets(pool *pgxpool.Pool, ring *Keyring) *Secrets { return &Secrets{pool: pool, ring: ring} }

// Put creates or replaces a secret.
func (s *Secrets) Put(ctx context.Context, tenant, name string, value []byte) error {
	s.ring.mu.RLock()
	defer s.ring.mu.RUnlock()
	current := s.ring.keys[0]
	_, err := s.pool.Exec(ctx, `
		INSERT INTO secrets (tenant, name, key_id, sealed) VALUES ($1, $2, $3, $4)
		ON CONFLICT (tenant, name) DO UPDATE SET key_id = excluded.key_id, sealed = excluded.sealed, updated_at = now()`,
		tenant, name, current.id, current.aead.Seal(nil, nil, value, binding(tenant, name)))
	if err != nil {
		return fmt.Errorf("store secret %q: %w", name, err)
	}
	return nil
}

// Get fails with fault.NotFound when there is no such secret.
func (s *Secrets) Get(ctx context.Context, tenant, name string) ([]byte, error) {
	s.ring.mu.RLock()
	defer s.ring.mu.RUnlock()
	row := sealedSecret{Tenant: tenant, Name: name}
	err := s.pool.QueryRow(ctx, `SELECT key_id, sealed FROM secrets WHERE tenant = $1 AND name = $2`, tenant, name).Scan(&row.KeyID, &row.Sealed)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, fault.New(fault.NotFound, "there is no secret named %q", name).Try("interlock secret set %s", name)
	}
	if err != nil {
		return nil, fmt.Errorf("read secret %q: %w", name, err)
	}
	return row.open(s.ring.keys)
}

type sealedSecret struct {
	Tenant, Name, KeyID string
	Sealed              []byte
}

func (s sealedSecret) open(keys []key) ([]byte, error) {
	i := slices.IndexFunc(keys, func(k key) bool { return k.id == s.KeyID })
	if i < 0 {
		return nil, fault.New(fault.FailedPrecondition, "secret %q was encrypted with key %s, but the server's key file holds key %s", s.Name, s.KeyID, keys[0].id).
			Try("restore the original key file, or run `interlock secret set %s`", s.Name)
	}
	value, err := keys[i].aead.Open(nil, nil, s.Sealed, binding(s.Tenant, s.Name))
	if err != nil {
		return nil, fault.New(fault.FailedPrecondition, "secret %q was altered in the database and cannot be decrypted", s.Name).
			Try("interlock secret set %s", s.Name).Because(err)
	}
	return value, nil
}

// Count is how many a tenant has.
func (s *Secrets) Count(ctx context.Context, tenant string) (int, error) {
	secrets, err := s.List(ctx, tenant)
	return len(secrets), err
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

package storage

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/interlock-mq/interlock/domain/fault"
)

// MaxSessionsPerActor bounds the browsers that one token has signed in. One more ends the oldest.
const MaxSessionsPerActor = 100

// Sessions are the browsers that are signed in. A session's cookie is its token, encrypted, so it can do no more than the
// token and ends with it. The database holds only a digest of each cookie that is in force.
type Sessions struct {
	pool *pgxpool.Pool
	ring *Keyring
}

// NewSessions needs a migrated database.
func NewSessions(pool *pgxpool.Pool, ring *Keyring) *Sessions {
	return &Sessions{pool: pool, ring: ring}
}

// CookieName differs between servers, because a browser shares cookies among the ports of one host.
func (s *Sessions) CookieName() string { return "interlock_session_" + s.ring.current().id[:8] }

// Seal encrypts the value of a cookie. Its purpose has no zero byte, so that no secret's binding equals it.
func (s *Sessions) Seal(purpose string, value []byte) string {
	return base64.RawURLEncoding.EncodeToString(s.ring.current().aead.Seal(nil, nil, value, []byte(purpose)))
}

// Open reverses Seal, until the key is rotated.
func (s *Sessions) Open(purpose, cookie string) (value []byte, sound bool) {
	sealed, err := base64.RawURLEncoding.DecodeString(cookie)
	if err == nil {
		value, err = s.ring.current().aead.Open(nil, nil, sealed, []byte(purpose))
	}
	return value, err == nil
}

// Start returns the cookie of a new session. The actor must be named so that no other tenant's is.
func (s *Sessions) Start(ctx context.Context, actor, bearer string, lifetime time.Duration) (string, error) {
	cookie := s.Seal("session", []byte(bearer))
	_, err := s.pool.Exec(ctx, `
		WITH pruned AS (
			DELETE FROM sessions WHERE expires_at <= now()
			OR digest IN (SELECT digest FROM sessions WHERE actor = $2 ORDER BY expires_at DESC OFFSET $4)
		)
		INSERT INTO sessions (digest, actor, expires_at) VALUES ($1, $2, now() + $3::interval)`,
		digestOf(cookie), actor, lifetime, MaxSessionsPerActor-1)
	if err != nil {
		return "", sessionsUnavailable(err)
	}
	return cookie, nil
}

// Bearer returns the token of a session in force, or fails with fault.Unauthenticated.
func (s *Sessions) Bearer(ctx context.Context, cookie string) (string, error) {
	ended := fault.New(fault.Unauthenticated, "the session has ended").Try("sign in again")
	bearer, sound := s.Open("session", cookie)
	if !sound {
		return "", ended
	}
	var inForce bool
	err := s.pool.QueryRow(ctx, `SELECT EXISTS (SELECT FROM sessions WHERE digest = $1 AND expires_at > now())`, digestOf(cookie)).Scan(&inForce)
	if err != nil {
		return "", sessionsUnavailable(err)
	}
	if !inForce {
		return "", ended
	}
	return string(bearer), nil
}

// End ends a session, if there is one.
func (s *Sessions) End(ctx context.Context, cookie string) error {
	if _, err := s.pool.Exec(ctx, `DELETE FROM sessions WHERE digest = $1`, digestOf(cookie)); err != nil {
		return sessionsUnavailable(err)
	}
	return nil
}

func digestOf(cookie string) []byte {
	digest := sha256.Sum256([]byte(cookie))
	return digest[:]
}

func sessionsUnavailable(cause error) error {
	return fault.New(fault.Unavailable, "the database cannot be reached").Try("repeat the request in a moment").
		Because(fmt.Errorf("use the table of sessions: %w", cause))
}

package storage_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/sourcegraph/conc/pool"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/internal/pgtest"
	"github.com/interlock-mq/interlock/storage"
)

// vault is a database and a key file, which outlast any process.
type vault struct {
	t          *testing.T
	db         *pgxpool.Pool
	path       string
	webhookKey []byte
}

func newVault(t *testing.T) (vault, *storage.Secrets) {
	v := vault{t: t, db: pgtest.Pool(t), path: filepath.Join(t.TempDir(), "key")}
	secrets, _ := v.restart()
	for _, tenant := range []string{"a", "b"} {
		must(t, secrets.Put(t.Context(), tenant, "token", []byte("value of "+tenant)))
	}
	var err error
	v.webhookKey, err = secrets.WebhookKey(t.Context())
	must(t, err)
	return v, secrets
}

func (v vault) restart() (*storage.Secrets, *storage.Keyring) {
	ring, err := storage.OpenKeyring(v.path)
	must(v.t, err)
	return storage.NewSecrets(v.db, ring), ring
}

func (v vault) keyFile() []byte {
	content, err := os.ReadFile(v.path)
	must(v.t, err)
	return content
}

// wantWhole reads everything as a server that has just started would.
func (v vault) wantWhole(rotating bool) *storage.Secrets {
	v.t.Helper()
	secrets, ring := v.restart()
	wantSecret(v.t, secrets, "a", "token", "value of a")
	wantSecret(v.t, secrets, "b", "token", "value of b")
	if key, err := secrets.WebhookKey(v.t.Context()); !bytes.Equal(key, v.webhookKey) || ring.Rotating() != rotating {
		v.t.Errorf("rotating is %t, want %t; the webhooks' key is %x (%v), want %x", ring.Rotating(), rotating, key, err, v.webhookKey)
	}
	return secrets
}

func TestRotationLeavesNothingUnderTheOldKey(t *testing.T) {
	v, secrets := newVault(t)
	must(t, storage.NewSecrets(v.db, newKey(t)).Put(t.Context(), "a", "lost", []byte("value")))
	old := v.keyFile()
	rotation, err := secrets.RotateKey(t.Context())
	must(t, err)
	if rotation.Reencrypted != 2 || rotation.Unreadable != 1 || bytes.Contains(v.keyFile(), old) {
		t.Errorf("got %+v, and the old key is kept: %t", rotation, bytes.Contains(v.keyFile(), old))
	}
	v.wantWhole(false)

	must(t, os.WriteFile(v.path, old, 0o600))
	secrets, _ = v.restart()
	_, err = secrets.Get(t.Context(), "a", "token")
	wantFault(t, err, fault.FailedPrecondition, "was encrypted with key")
}

// A crash leaves one of two states that a finished rotation does not: both keys, with the rows under the old or the new.
func TestARotationThatIsCutShortLosesNothing(t *testing.T) {
	v, secrets := newVault(t)
	_, err := v.db.Exec(t.Context(), `
		CREATE FUNCTION die() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_terminate_backend(pg_backend_pid()); RETURN NEW; END';
		CREATE TRIGGER die BEFORE UPDATE ON secrets FOR EACH ROW WHEN (NEW.tenant = 'b') EXECUTE FUNCTION die()`)
	must(t, err)
	_, err = secrets.RotateKey(t.Context())
	wantFault(t, err, fault.Unavailable, "run it again")
	wantSecret(t, secrets, "b", "token", "value of b")
	secrets = v.wantWhole(true)

	_, err = v.db.Exec(t.Context(), `DROP TRIGGER die ON secrets`)
	must(t, err)
	earlier := v.keyFile()
	_, err = secrets.RotateKey(t.Context())
	must(t, err)
	must(t, os.WriteFile(v.path, append(v.keyFile(), earlier...), 0o600))
	_, err = v.wantWhole(true).RotateKey(t.Context())
	must(t, err)
	v.wantWhole(false)
}

func TestSecretsSetDuringRotationsAreKept(t *testing.T) {
	v, secrets := newVault(t)
	const writers, each = 4, 10
	work := pool.New().WithErrors()
	for writer := range writers {
		work.Go(func() (err error) {
			for i := 0; i < each && err == nil; i++ {
				err = secrets.Put(t.Context(), "c", fmt.Sprint(writer*each+i), []byte("value"))
			}
			return err
		})
		work.Go(func() error {
			_, err := secrets.RotateKey(t.Context())
			return err
		})
	}
	must(t, work.Wait())
	secrets = v.wantWhole(false)
	for i := range writers * each {
		wantSecret(t, secrets, "c", fmt.Sprint(i), "value")
	}
}

package storage_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/sourcegraph/conc/pool"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/internal/pgtest"
	"github.com/interlock-mq/interlock/storage"
)

func newKey(t *testing.T) *storage.Keyring {
	t.Helper()
	key, err := storage.OpenKeyring(filepath.Join(t.TempDir(), "key"))
	must(t, err)
	return key
}

func wantSecret(t *testing.T, secrets *storage.Secrets, tenant, name, want string) {
	t.Helper()
	got, err := secrets.Get(t.Context(), tenant, name)
	must(t, err)
	if string(got) != want {
		t.Errorf("%s/%s: got %q, want %q", tenant, name, got, want)
	}
}

func TestSecretsAreSetListedAndDeletedPerTenant(t *testing.T) {
	secrets := storage.NewSecrets(pgtest.Pool(t), newKey(t))
	must(t, secrets.Put(t.Context(), "a", "token", []byte("old")))
	must(t, secrets.Put(t.Context(), "a", "token", []byte("new")))
	must(t, secrets.Put(t.Context(), "a", "deploy", []byte("\x00\xff")))
	must(t, secrets.Put(t.Context(), "b", "token", []byte("theirs")))
	wantSecret(t, secrets, "a", "token", "new")
	wantSecret(t, secrets, "a", "deploy", "\x00\xff")

	listed, err := secrets.List(t.Context(), "a")
	must(t, err)
	if len(listed) != 2 || listed[0].Name != "deploy" || listed[1].Name != "token" || listed[0].UpdatedAt.IsZero() {
		t.Errorf("got %v, want deploy and token with their times", listed)
	}

	for _, want := range []bool{true, false} {
		existed, err := secrets.Delete(t.Context(), "a", "token")
		must(t, err)
		if existed != want {
			t.Errorf("Delete: got %t, want %t", existed, want)
		}
	}
	_, err = secrets.Get(t.Context(), "a", "token")
	wantFault(t, err, fault.NotFound, "interlock secret set token")
	wantSecret(t, secrets, "b", "token", "theirs")
}

func TestAStoredSecretIsEncryptedForItsTenantAndName(t *testing.T) {
	db := pgtest.Pool(t)
	secrets := storage.NewSecrets(db, newKey(t))
	must(t, secrets.Put(t.Context(), "ab", "c", []byte("plain text")))

	var sealed []byte
	must(t, db.QueryRow(t.Context(), "SELECT sealed FROM secrets").Scan(&sealed))
	if bytes.Contains(sealed, []byte("plain text")) {
		t.Error("the database holds the value in the clear")
	}
	for _, moved := range [][2]string{{"other", "c"}, {"ab", "other"}, {"a", "bc"}} {
		_, err := db.Exec(t.Context(), "UPDATE secrets SET tenant = $1, name = $2", moved[0], moved[1])
		must(t, err)
		_, err = secrets.Get(t.Context(), moved[0], moved[1])
		wantFault(t, err, fault.FailedPrecondition, "altered")
	}
}

func TestAnotherKeyFileIsNamedAsTheCause(t *testing.T) {
	db := pgtest.Pool(t)
	must(t, storage.NewSecrets(db, newKey(t)).Put(t.Context(), "a", "token", []byte("value")))

	secrets := storage.NewSecrets(db, newKey(t))
	_, err := secrets.Get(t.Context(), "a", "token")
	wantFault(t, err, fault.FailedPrecondition, "restore the original key file")

	must(t, secrets.Put(t.Context(), "a", "token", []byte("set again")))
	wantSecret(t, secrets, "a", "token", "set again")
}

func TestServersThatStartTogetherShareOnePrivateKeyFile(t *testing.T) {
	db, dir := pgtest.Pool(t), t.TempDir()
	starts := pool.NewWithResults[*storage.Keyring]().WithErrors()
	for range 8 {
		starts.Go(func() (*storage.Keyring, error) { return storage.OpenKeyring(filepath.Join(dir, "key")) })
	}
	keys, err := starts.Wait()
	must(t, err)

	must(t, storage.NewSecrets(db, keys[0]).Put(t.Context(), "a", "token", []byte("value")))
	for _, key := range keys {
		wantSecret(t, storage.NewSecrets(db, key), "a", "token", "value")
	}
	files, err := os.ReadDir(dir)
	must(t, err)
	info, err := os.Stat(filepath.Join(dir, "key"))
	must(t, err)
	if len(files) != 1 || info.Mode() != 0o600 {
		t.Errorf("got %v and mode %v, want only the key, with mode 0600", files, info.Mode())
	}
}

func TestADamagedKeyFileIsRefused(t *testing.T) {
	for _, text := range []string{"", "abcd", "not a key"} {
		path := filepath.Join(t.TempDir(), "key")
		must(t, os.WriteFile(path, []byte(text), 0o600))
		_, err := storage.OpenKeyring(path)
		wantFault(t, err, fault.FailedPrecondition, "64 hexadecimal digits")
	}
}

// Package datadir is the layout of a server's data folder, which is also where clients on the same machine find it.
package datadir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/google/uuid"

	"github.com/interlock-mq/interlock/domain/fault"
)

// Dir is a data folder's path.
type Dir string

const (
	urlFile        = "url"
	adminTokenFile = "admin.token"
	auditSeedFile  = "audit.key"
	auditKeyFile   = "audit.pub"
	certFile       = "served.crt"
	instanceFile   = "instance"
)

// Default is the folder used without --data.
func Default() (string, error) {
	if dir := os.Getenv("INTERLOCK_DATA"); dir != "" {
		return dir, nil
	}
	if base := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(base) {
		return filepath.Join(base, "interlock"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fault.New(fault.FailedPrecondition, "there is no default data folder: %v", err).Try("set INTERLOCK_DATA")
	}
	return filepath.Join(home, ".local", "share", "interlock"), nil
}

// Path names something in the folder.
func (d Dir) Path(name string) string { return filepath.Join(string(d), name) }

// AdminTokenPath is the file that holds the admin token.
func (d Dir) AdminTokenPath() string { return d.Path(adminTokenFile) }

// Lock creates the folder if need be, and keeps other servers out of it until unlock is called or the process ends.
func (d Dir) Lock() (unlock func(), err error) {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return nil, fault.New(fault.FailedPrecondition, "the data folder cannot be created: %v", err).Try("choose another with --data")
	}
	file, err := os.OpenFile(d.Path("lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, fault.New(fault.FailedPrecondition, "the data folder cannot be written: %v", err).Try("choose another with --data")
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		_ = file.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, fault.New(fault.FailedPrecondition, "another server is using the data folder %s", d).Try("stop it, or choose another with --data")
		}
		return nil, fmt.Errorf("lock the data folder: %w", err)
	}
	return func() {
		// A child that is being started has a copy of the file for a moment, and closing alone would leave the lock with that.
		_ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN)
		_ = file.Close()
	}, nil
}

// ReadURL returns where the folder's server listens. The error wraps fs.ErrNotExist when none has said so.
func (d Dir) ReadURL() (string, error) { return d.read(urlFile) }

// WriteURL tells clients where the server listens.
func (d Dir) WriteURL(url string) error { return d.write(urlFile, url) }

// RemoveURL keeps clients from sending the admin token to whatever listens there next.
func (d Dir) RemoveURL() error { return os.Remove(d.Path(urlFile)) }

// ReadCertificate returns, as PEM, the one that the folder's server shows if its URL is an https one.
func (d Dir) ReadCertificate() (string, error) { return d.read(certFile) }

// WriteCertificate lets clients know the server by its certificate, whatever names that has.
func (d Dir) WriteCertificate(certificate string) error {
	return d.write(certFile, strings.TrimSpace(certificate))
}

// ReadAdminToken returns the admin token. The error wraps fs.ErrNotExist when there is none.
func (d Dir) ReadAdminToken() (string, error) { return d.read(adminTokenFile) }

// WriteAdminToken stores the admin token for its owner's eyes only.
func (d Dir) WriteAdminToken(token string) error { return d.write(adminTokenFile, token) }

// ReadAuditSeed returns the secret from which the key that signs audit exports is made.
func (d Dir) ReadAuditSeed() (string, error) { return d.read(auditSeedFile) }

// WriteAuditSeed stores that secret.
func (d Dir) WriteAuditSeed(seed string) error { return d.write(auditSeedFile, seed) }

// ReadAuditKey returns the public key that verifies audit exports.
func (d Dir) ReadAuditKey() (string, error) { return d.read(auditKeyFile) }

// WriteAuditKey stores that key.
func (d Dir) WriteAuditKey(key string) error { return d.write(auditKeyFile, key) }

// WriteKey stores a key file that a backup held.
func (d Dir) WriteKey(name, content string) error { return d.write(name, content) }

// Instance returns an id that stays with the folder across restarts.
func (d Dir) Instance() (string, error) {
	id, err := d.read(instanceFile)
	if errors.Is(err, fs.ErrNotExist) {
		id = uuid.NewString()[:8]
		err = d.write(instanceFile, id)
	}
	return id, err
}

func (d Dir) read(name string) (string, error) {
	content, err := os.ReadFile(d.Path(name))
	return strings.TrimSpace(strings.TrimPrefix(string(content), "\ufeff")), err
}

// write replaces a file whole, so that neither a crash nor a reader finds half of it.
func (d Dir) write(name, line string) error {
	file, err := os.OpenFile(d.Path(name+".new"), os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(line + "\n")
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), d.Path(name))
}

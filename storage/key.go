package storage

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/interlock-mq/interlock/domain/fault"
)

const keyBytes = 32

// Key encrypts secrets with AES-256-GCM. LoadOrCreateKey makes one.
type Key struct {
	id       string
	aead     cipher.AEAD
	webhooks [sha256.Size]byte
}

// ForWebhooks is a key of its own, from which the secrets of forges' webhooks are made.
func (k Key) ForWebhooks() []byte { return k.webhooks[:] }

// LoadOrCreateKey reads a key of 64 hexadecimal digits, and first writes a new one if there is no such file.
func LoadOrCreateKey(path string) (Key, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err = createKeyFile(path); err == nil {
			text, err = os.ReadFile(path)
		}
	}
	if err != nil {
		return Key{}, fault.New(fault.FailedPrecondition, "cannot use the key file %s: %v", path, err).
			Try("check that its folder exists and belongs to this user").Because(err)
	}
	material, err := hex.DecodeString(strings.TrimSpace(string(text)))
	if err != nil || len(material) != keyBytes {
		return Key{}, fault.New(fault.FailedPrecondition, "the key file %s does not hold %d hexadecimal digits", path, 2*keyBytes).
			Try("restore it from a backup, or delete it and set every secret again")
	}
	return newKey(material)
}

func newKey(material []byte) (Key, error) {
	block, err := aes.NewCipher(material)
	if err != nil {
		return Key{}, fmt.Errorf("prepare the key: %w", err)
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		return Key{}, fmt.Errorf("prepare the key: %w", err)
	}
	digest := sha256.Sum256(append([]byte("interlock key id\x00"), material...))
	return Key{id: hex.EncodeToString(digest[:8]), aead: aead, webhooks: sha256.Sum256(append([]byte("interlock webhooks\n"), material...))}, nil
}

// createKeyFile links a finished file into place. A rename would replace a key that another server is already using.
func createKeyFile(path string) (err error) {
	draft, err := os.CreateTemp(filepath.Dir(path), ".key-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.Remove(draft.Name())) }()

	material := make([]byte, keyBytes)
	rand.Read(material)
	_, err = fmt.Fprintf(draft, "%x\n", material)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

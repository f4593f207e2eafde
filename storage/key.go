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
	"sync"

	"github.com/interlock-mq/interlock/domain/fault"
)

const keyBytes = 32

// key encrypts with AES-256-GCM.
type key struct {
	id       string
	material []byte
	aead     cipher.AEAD
}

// Keyring is the key file: a key of 64 hexadecimal digits a line. The first encrypts. There are more only while a
// rotation has not ended.
type Keyring struct {
	path string
	// mu is held for reading from before a secret is encrypted until it is stored, so a rotation leaves none behind.
	mu   sync.RWMutex
	keys []key
}

// OpenKeyring reads a key file, and first writes a new one if there is none.
func OpenKeyring(path string) (*Keyring, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		// A rename would replace a key that another server is already using.
		if err = writeKeyFile(path, []key{randomKey()}, os.Link); err == nil || errors.Is(err, fs.ErrExist) {
			text, err = os.ReadFile(path)
		}
	}
	if err != nil {
		return nil, unusableKeyFile(path, err)
	}
	keys, whole := parseKeys(text)
	if !whole || len(keys) == 0 {
		return nil, fault.New(fault.FailedPrecondition, "the key file %s does not hold %d hexadecimal digits a line", path, 2*keyBytes).
			Try("restore it from a backup, or delete it and set every secret again")
	}
	return &Keyring{path: path, keys: keys}, nil
}

// parseKeys passes over what is no key, and the file is then not whole.
func parseKeys(keyFile []byte) (keys []key, whole bool) {
	lines := strings.Fields(strings.TrimPrefix(string(keyFile), "\ufeff"))
	for _, line := range lines {
		if material, err := hex.DecodeString(line); err == nil && len(material) == keyBytes {
			keys = append(keys, newKey(material))
		}
	}
	return keys, len(keys) == len(lines)
}

// KeyIDs names the keys in the content of a key file, as the rows of secrets do.
func KeyIDs(keyFile []byte) (ids []string) {
	keys, _ := parseKeys(keyFile)
	for _, each := range keys {
		ids = append(ids, each.id)
	}
	return ids
}

func unusableKeyFile(path string, cause error) error {
	return fault.New(fault.FailedPrecondition, "cannot use the key file %s: %v", path, cause).
		Try("check that its folder exists and belongs to this user").Because(cause)
}

// Rotating reports whether a rotation was begun and has not ended.
func (r *Keyring) Rotating() bool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return len(r.keys) > 1
}

func (r *Keyring) current() key {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.keys[0]
}

// replace changes the file before it changes what is in use. The caller holds mu for writing.
func (r *Keyring) replace(keys []key) error {
	if err := writeKeyFile(r.path, keys, os.Rename); err != nil {
		return unusableKeyFile(r.path, err)
	}
	r.keys = keys
	return nil
}

func randomKey() key {
	material := make([]byte, keyBytes)
	rand.Read(material)
	return newKey(material)
}

func newKey(material []byte) key {
	block, err := aes.NewCipher(material)
	if err != nil {
		panic("a key of the right length was refused: " + err.Error())
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		panic("AES was refused for GCM: " + err.Error())
	}
	digest := sha256.Sum256(append([]byte("interlock key id\x00"), material...))
	return key{id: hex.EncodeToString(digest[:8]), material: material, aead: aead}
}

// writeKeyFile has place put a finished file at path, and returns once that is on disk.
func writeKeyFile(path string, keys []key, place func(draft, path string) error) error {
	draft, err := os.CreateTemp(filepath.Dir(path), ".key-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name()) //nolint:errcheck // A rename has taken it away already.

	var text []byte
	for _, each := range keys {
		text = fmt.Appendf(text, "%x\n", each.material)
	}
	_, err = draft.Write(text)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := place(draft.Name(), path); err != nil {
		return err
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

package server

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"io/fs"

	"github.com/interlock-mq/interlock/audit"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/server/datadir"
)

// loadAuditKey returns the key that signs exports, which the first start makes, and leaves its public half beside it.
func loadAuditKey(dir datadir.Dir) (key ed25519.PrivateKey, public string, err error) {
	if _, err := dir.ReadAuditSeed(); errors.Is(err, fs.ErrNotExist) {
		seed := make([]byte, ed25519.SeedSize)
		_, _ = rand.Read(seed)
		if err := dir.WriteAuditSeed(hex.EncodeToString(seed)); err != nil {
			return nil, "", err
		}
	}
	if key, public, err = readAuditKey(dir); err != nil {
		return nil, "", err
	}
	if current, _ := dir.ReadAuditKey(); current == public {
		return key, public, nil
	}
	return key, public, dir.WriteAuditKey(public)
}

func readAuditKey(dir datadir.Dir) (key ed25519.PrivateKey, public string, err error) {
	written, err := dir.ReadAuditSeed()
	if err != nil {
		return nil, "", err
	}
	seed, err := hex.DecodeString(written)
	if err != nil || len(seed) != ed25519.SeedSize {
		return nil, "", fault.New(fault.FailedPrecondition, "audit.key in %s is damaged", dir).
			Try("restore it, or delete it to get a new key; earlier exports still verify with the old audit.pub")
	}
	key = ed25519.NewKeyFromSeed(seed)
	half, _ := key.Public().(ed25519.PublicKey)
	return key, audit.FormatKey(half), nil
}

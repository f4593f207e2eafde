package audit

import (
	"crypto/ed25519"
	"encoding/base64"
	"strings"

	"github.com/interlock-mq/interlock/domain/fault"
)

const keyPrefix = "ed25519:"

// FormatKey writes a public key as one word.
func FormatKey(key ed25519.PublicKey) string {
	return keyPrefix + base64.RawURLEncoding.EncodeToString(key)
}

// ParseKey reads what FormatKey wrote, also from a file with a BOM or a line ending.
func ParseKey(written string) (ed25519.PublicKey, error) {
	encoded, prefixed := strings.CutPrefix(strings.TrimSpace(strings.TrimPrefix(written, "\ufeff")), keyPrefix)
	key, err := base64.RawURLEncoding.DecodeString(encoded)
	if !prefixed || err != nil || len(key) != ed25519.PublicKeySize {
		return nil, fault.New(fault.InvalidArgument, "that is not a public audit key, which starts with %s", keyPrefix).Try("interlock audit key")
	}
	return key, nil
}

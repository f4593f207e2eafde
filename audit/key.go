package audit

import (
	"crypto/ed25519"
	"encoding/base64"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/interlock-mq/interlock/domain/fault"
)

// KeyPrefix starts every written key.
const KeyPrefix = "ed25519:"

// FormatKey writes a public key as one word.
func FormatKey(key ed25519.PublicKey) string {
	return KeyPrefix + base64.RawURLEncoding.EncodeToString(key)
}

// ParseKey reads what FormatKey wrote, also from a file with a BOM, in UTF-16, or with a line ending.
func ParseKey(written string) (ed25519.PublicKey, error) {
	decoded, _, _ := transform.String(unicode.BOMOverride(transform.Nop), written)
	encoded, prefixed := strings.CutPrefix(strings.TrimSpace(decoded), KeyPrefix)
	key, err := base64.RawURLEncoding.DecodeString(encoded)
	if !prefixed || err != nil || len(key) != ed25519.PublicKeySize {
		return nil, fault.New(fault.InvalidArgument, "that is not a public audit key, which starts with %s", KeyPrefix).Try("interlock audit key")
	}
	return key, nil
}

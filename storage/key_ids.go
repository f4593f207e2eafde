package storage

import (
	"encoding/hex"
	"strings"
)

// KeyIDs names the keys in the content of a key file, as the rows of secrets do. What is no key is passed over.
func KeyIDs(keyFile []byte) (ids []string) {
	for line := range strings.FieldsSeq(strings.TrimPrefix(string(keyFile), "\ufeff")) {
		if material, err := hex.DecodeString(line); err == nil && len(material) == keyBytes {
			ids = append(ids, newKey(material).id)
		}
	}
	return ids
}

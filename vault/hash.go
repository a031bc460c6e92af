package vault

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// Hash identifies content: it is its SHA-256, as 64 hex digits.
func Hash(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

// Digest is the first digits of [Hash], for names and keys.
func Digest[T string | []byte](content T, digits int) string {
	return strings.Clone(Hash([]byte(content))[:digits])
}

// Package passwords derives narrower credentials from a cluster's secret.
package passwords

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
)

// Derive gives a password for one purpose, from which the secret cannot be told.
func Derive(secret, purpose string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(purpose))
	return hex.EncodeToString(mac.Sum(nil)[:20])
}

package secret

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
)

// ErrOtherKey means that sealed bytes were made with other credentials, or were altered.
var ErrOtherKey = errors.New("sealed with other credentials")

// Key seals what must be stored, so that only a process with the same credentials can read it.
type Key struct {
	id   string
	aead cipher.AEAD
}

// NewKey derives a key from credentials. Their order matters.
func NewKey(credentials ...string) Key {
	derive := func(purpose string) []byte {
		mac := hmac.New(sha256.New, []byte("millrace "+purpose))
		fmt.Fprintf(mac, "%q", credentials)
		return mac.Sum(nil)
	}
	// Neither call can fail with a 32-byte AES key.
	block, _ := aes.NewCipher(derive("key"))
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return Key{id: hex.EncodeToString(derive("id")), aead: aead}
}

// ID names the key without revealing it.
func (k Key) ID() string { return k.id }

// Seal encrypts and authenticates plain.
func (k Key) Seal(plain []byte) []byte { return k.aead.Seal(nil, nil, plain, nil) }

// Open undoes Seal, or fails with ErrOtherKey.
func (k Key) Open(sealed []byte) ([]byte, error) {
	plain, err := k.aead.Open(nil, nil, sealed, nil)
	if err != nil {
		return nil, ErrOtherKey
	}
	return plain, nil
}

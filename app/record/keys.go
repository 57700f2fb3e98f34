// Package record is what is pure about the records of changes: completing one at a merge, hashing and signing it,
// and holding it against an audit's fixed controls.
package record

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"

	"github.com/secure-systems-lab/go-securesystemslib/dsse"
)

// The PEM labels of the two halves, as OpenSSL writes them.
const (
	privateLabel = "PRIVATE KEY"
	publicLabel  = "PUBLIC KEY"
)

// NewKeyPair makes an Ed25519 key pair in PEM form.
func NewKeyPair() (private, public []byte, err error) {
	publicKey, privateKey, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, nil, err
	}
	if private, err = x509.MarshalPKCS8PrivateKey(privateKey); err != nil {
		return nil, nil, err
	}
	if public, err = x509.MarshalPKIXPublicKey(publicKey); err != nil {
		return nil, nil, err
	}
	privatePEM := pem.EncodeToMemory(&pem.Block{Type: privateLabel, Bytes: private})
	publicPEM := pem.EncodeToMemory(&pem.Block{Type: publicLabel, Bytes: public})
	return privatePEM, publicPEM, nil
}

// Key signs records, exports and summaries.
type Key struct {
	// ID is its Fingerprint.
	ID      string
	private ed25519.PrivateKey
}

// NewKey wraps a private key.
func NewKey(private ed25519.PrivateKey) *Key {
	key := &Key{private: private}
	key.ID = Fingerprint(key.Public())
	return key
}

// Public is the half that verifies.
func (k *Key) Public() ed25519.PublicKey { return k.private.Public().(ed25519.PublicKey) }

// Sign signs an in-toto statement for a DSSE envelope.
func (k *Key) Sign(statement []byte) []byte {
	return ed25519.Sign(k.private, dsse.PAE(PayloadType, statement))
}

// ParsePrivateKey reads the half that signs.
func ParsePrivateKey(text []byte) (*Key, error) {
	private, err := parseKey[ed25519.PrivateKey](text, privateLabel, x509.ParsePKCS8PrivateKey)
	if err != nil {
		return nil, err
	}
	return NewKey(private), nil
}

// ParsePublicKey reads the half that verifies.
func ParsePublicKey(text []byte) (ed25519.PublicKey, error) {
	return parseKey[ed25519.PublicKey](text, publicLabel, x509.ParsePKIXPublicKey)
}

func parseKey[Key any](text []byte, label string, parse func([]byte) (any, error)) (Key, error) {
	var none Key
	block, _ := pem.Decode(text)
	if block == nil {
		return none, errors.New("it is not a key in PEM form; madebook keygen makes a pair")
	}
	if block.Type != label {
		return none, fmt.Errorf("it begins with %q where %q is needed", block.Type, label)
	}
	parsed, err := parse(block.Bytes)
	if err != nil {
		return none, fmt.Errorf("the key is damaged: %w", err)
	}
	key, ok := parsed.(Key)
	if !ok {
		return none, errors.New("it is not an Ed25519 key; madebook keygen makes a pair")
	}
	return key, nil
}

// Fingerprint names a key as envelopes do, and as ssh-keygen -l would.
func Fingerprint(key ed25519.PublicKey) string {
	id, _ := dsse.SHA256KeyID(key) // It fails only for a key of the wrong length, which parsing refuses.
	return id
}

package config

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// SigningKeyVariable names the file of the key that signs records.
const SigningKeyVariable = "MADEBOOK_SIGNING_KEY_FILE"

// Signing is the key that signs each record as it is made. It is never stored in the database, which it guards.
type Signing struct {
	SigningKey     string `env:"MADEBOOK_SIGNING_KEY" placeholder:"PEM" help:"The private key that signs records, the same on every replica. The default is the one that set-up created."`
	SigningKeyFile string `env:"MADEBOOK_SIGNING_KEY_FILE" placeholder:"FILE" help:"A file that holds the signing key."`
}

// SavedSigningKey is where set-up keeps the signing key. Its public half has .pub added.
func (d *Database) SavedSigningKey() string { return filepath.Join(d.DataDir, "madebook-audit.key") }

// Resolve reads the key from its file, or else from the data folder. It stays empty where there is none.
func (s *Signing) Resolve(data *Database) error {
	if *s == (Signing{}) && data.DataDir != "" {
		if _, err := os.Stat(data.SavedSigningKey()); !errors.Is(err, fs.ErrNotExist) {
			s.SigningKeyFile = data.SavedSigningKey()
		}
	}
	err := fromFile("MADEBOOK_SIGNING_KEY", &s.SigningKey, &s.SigningKeyFile)
	// Environment files hold a key on one line.
	s.SigningKey = strings.ReplaceAll(s.SigningKey, `\n`, "\n")
	return err
}

package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/madebook/madebook/app/admin"
	"github.com/madebook/madebook/app/audit"
	"github.com/madebook/madebook/app/record"
	"github.com/madebook/madebook/config"
)

// mostKeyBytes is far above any key, and keeps an export given in a key's place out of memory.
const mostKeyBytes = 64 << 10

type keygenCommand struct {
	File string `arg:"" optional:"" default:"madebook-audit.key" help:"Where to put the private key; the public one gets .pub added. The default is madebook-audit.key."`
	JSON bool   `help:"Print the result as JSON."`
}

type keyPair struct {
	Private     string `json:"private_key_file"`
	Public      string `json:"public_key_file"`
	Fingerprint string `json:"fingerprint"`
}

func (c *keygenCommand) Run(_ context.Context, term *terminal) error {
	key, err := admin.CreateKeyPair(c.File)
	if err != nil {
		return err
	}
	pair := keyPair{c.File, c.File + ".pub", key.ID}
	text := fmt.Sprintf("Private key: %s (keep it; it signs records and exports)\n"+
		"Public key:  %s (give it to the auditor)\n"+
		"Fingerprint: %s\n", pair.Private, pair.Public, pair.Fingerprint)
	return printResult(term, c.JSON, pair, text)
}

// serversKey is the key that the server signs with, as its environment or data folder has it; nil if there is none.
func serversKey(data *config.Database) (*record.Key, error) {
	settings := config.Signing{SigningKey: os.Getenv("MADEBOOK_SIGNING_KEY"), SigningKeyFile: os.Getenv(config.SigningKeyVariable)}
	if err := settings.Resolve(data); err != nil || settings.SigningKey == "" {
		return nil, err
	}
	key, err := record.ParsePrivateKey([]byte(settings.SigningKey))
	if err != nil {
		return nil, fmt.Errorf("the server's signing key: %w", err)
	}
	return key, nil
}

func readPublicKeys(paths []string) (audit.Keys, error) {
	keys := audit.Keys{}
	for _, path := range paths {
		key, err := readKey(path, record.ParsePublicKey)
		if err != nil {
			return nil, err
		}
		keys[record.Fingerprint(key)] = key
	}
	return keys, nil
}

func readKey[Key any](path string, parse func([]byte) (Key, error)) (key Key, err error) {
	file, err := os.Open(path)
	if err != nil {
		return key, fmt.Errorf("--key: %w", err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(asText(file), mostKeyBytes))
	if err == nil {
		key, err = parse(text)
	}
	if err != nil {
		return key, fmt.Errorf("--key %s: %w", path, err)
	}
	return key, nil
}

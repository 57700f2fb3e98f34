package admin

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/madebook/madebook/app/record"
	"github.com/madebook/madebook/config"
)

// CreateKeyPair writes a new signing key to path, and its public half to that with .pub added. It overwrites nothing.
func CreateKeyPair(path string) (*record.Key, error) {
	private, public, err := record.NewKeyPair()
	if err != nil {
		return nil, err
	}
	if err := createKey(path, private, 0o600); err != nil {
		return nil, err
	}
	if err := createKey(path+".pub", public, 0o644); err != nil {
		return nil, errors.Join(err, os.Remove(path))
	}
	return record.ParsePrivateKey(private)
}

func createKey(path string, text []byte, mode fs.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s already exists, and a key is never overwritten: name another file", path)
	} else if err != nil {
		return err
	}
	_, err = file.Write(text)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

// ensureSigningKey gives a server that is being set up a key in its data folder, unless it has one.
func ensureSigningKey(settings *config.Server) error {
	if err := settings.Signing.Resolve(&settings.Database); err != nil || settings.SigningKey != "" {
		return err
	}
	if _, err := CreateKeyPair(settings.SavedSigningKey()); err != nil {
		return err
	}
	return settings.Signing.Resolve(&settings.Database)
}

package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// savedApp is the file in which set-up keeps the App that it created.
type savedApp struct {
	// WebURL is the GitHub that issued the credentials. They are sent to no other.
	WebURL string `json:"github_web_url"`
	Credentials
}

// CredentialsFile is where set-up keeps the App's credentials.
func (d *Database) CredentialsFile() string { return filepath.Join(d.DataDir, "github-app.json") }

// UseSaved fills absent credentials with those that set-up saved, if it has. All three settings must be resolved.
func (c *Credentials) UseSaved(data *Database, github *GitHub) error {
	if !c.Absent() || data.DataDir == "" {
		return nil
	}
	path := data.CredentialsFile()
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("reading the App's credentials: %w", err)
	}
	var saved savedApp
	// The decoder's own error can quote the file, which is secret.
	if json.Unmarshal(content, &saved) != nil || saved.AppID <= 0 || saved.PrivateKey == "" {
		return fmt.Errorf("%s is damaged: restore it, or delete it to create a new App", path)
	}
	if saved.WebURL != github.WebURL {
		return fmt.Errorf("the App in %s belongs to %s, not %s: set GITHUB_WEB_URL to that, or use another MADEBOOK_DATA_DIR",
			path, saved.WebURL, github.WebURL)
	}
	*c = saved.Credentials
	return nil
}

// CanSaveCredentials checks that SaveCredentials would work, since GitHub hands an App's secrets over only once.
func (s *Server) CanSaveCredentials() error {
	draft, err := s.draftCredentials()
	if err != nil {
		return err
	}
	return errors.Join(draft.Close(), os.Remove(draft.Name()))
}

// SaveCredentials keeps the credentials in a file that only its owner can read, written whole or not at all.
func (s *Server) SaveCredentials() error {
	draft, err := s.draftCredentials()
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	encoder := json.NewEncoder(draft)
	encoder.SetIndent("", "  ")
	if err := errors.Join(encoder.Encode(savedApp{s.WebURL, s.Credentials}), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), s.CredentialsFile())
}

func (s *Server) draftCredentials() (*os.File, error) {
	if s.DataDir == "" {
		return nil, errors.New("there is no home folder to keep the App's credentials in: set MADEBOOK_DATA_DIR")
	}
	if err := os.MkdirAll(s.DataDir, 0o700); err != nil {
		return nil, err
	}
	return os.CreateTemp(s.DataDir, ".github-app-*")
}

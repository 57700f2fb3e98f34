package config

import (
	"errors"
	"strings"

	"github.com/madebook/madebook/gate"
)

// Notify says where notices are posted. The address is a secret, as Slack's are.
type Notify struct {
	NotifyURL        string `env:"MADEBOOK_NOTIFY_URL" placeholder:"URL" help:"Where to post intervene items, overrides and bypasses, such as a Slack incoming webhook."`
	NotifyURLFile    string `env:"MADEBOOK_NOTIFY_URL_FILE" placeholder:"FILE" help:"A file that holds that address."`
	NotifySecret     string `env:"MADEBOOK_NOTIFY_SECRET" placeholder:"SECRET" help:"What to sign each post with. The default is the address itself."`
	NotifySecretFile string `env:"MADEBOOK_NOTIFY_SECRET_FILE" placeholder:"FILE" help:"A file that holds that secret."`
}

// Resolve reads the secrets from their files, and checks the address without ever repeating it.
func (n *Notify) Resolve() error {
	err := errors.Join(
		fromFile("MADEBOOK_NOTIFY_URL", &n.NotifyURL, &n.NotifyURLFile),
		fromFile("MADEBOOK_NOTIFY_SECRET", &n.NotifySecret, &n.NotifySecretFile),
	)
	if n.NotifyURL = strings.TrimSpace(n.NotifyURL); err != nil || n.NotifyURL == "" {
		return err
	}
	if _, ok := gate.ParseWebAddress(n.NotifyURL); !ok {
		return errors.New("MADEBOOK_NOTIFY_URL must be an http or https URL without a user name")
	}
	return nil
}

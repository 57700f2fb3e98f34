package main

import (
	"context"
	"fmt"

	"github.com/madebook/madebook/app/admin"
	"github.com/madebook/madebook/config"
)

type afterRestoreCommand struct {
	KeepTokens bool `help:"Leave the tokens alone. Any that was revoked since the backup then works again."`
	JSON       bool `help:"Print the result as JSON."`

	config.Database `embed:""`
}

func (c *afterRestoreCommand) Run(ctx context.Context, term *terminal) error {
	facts, err := openServersStore(ctx, &c.Database)
	if err != nil {
		return err
	}
	defer func() { _ = facts.Close() }()
	ended, err := admin.AfterRestore(ctx, facts, c.KeepTokens)
	if err != nil {
		return fmt.Errorf("%w; run this again before starting the server", err)
	}
	revoked := counted(ended.Attestations, "attestation", "attestations")
	if ended.Overrides > 0 {
		revoked += ", " + counted(ended.Overrides, "override", "overrides")
	}
	return printResult(term, c.JSON, ended, fmt.Sprintf("Revoked %s and %s, and signed everyone out. The server can be started.\n",
		revoked, counted(ended.Tokens, "token", "tokens")))
}

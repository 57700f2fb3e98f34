package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"text/tabwriter"
	"time"

	"github.com/madebook/madebook/app/admin"
	"github.com/madebook/madebook/app/apperr"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/config"
)

type tokenCommand struct {
	Create tokenCreateCommand `cmd:"" help:"Make a token, and print it alone on standard output. It cannot be shown again."`
	List   tokenListCommand   `cmd:"" help:"List the tokens, newest first."`
	Revoke tokenRevokeCommand `cmd:"" help:"End a token at once."`
}

type tokenCreateCommand struct {
	Name  string         `required:"" placeholder:"NAME" help:"Who holds it. This is the issuer of everything that it reports."`
	Scope fact.Scope     `required:"" placeholder:"OWNER[/REPO]" help:"The account or repository that it may see."`
	Kind  fact.TokenKind `enum:"agent,codebook" default:"agent" help:"agent, or codebook for a linked CodeBook, whose reports are labelled provisional."`
	Days  int            `default:"90" help:"How long it lasts, up to 366 days."`
	JSON  bool           `help:"Print the token with its details, as JSON."`

	config.Database `embed:""`
}

// listedToken is a token as --json shows it.
type listedToken struct {
	fact.Token
	State fact.TokenState `json:"state"`
	// Secret is set only when the token is made.
	Secret string `json:"token,omitempty"`
}

// withTokens works on a database that exists. Only making a token may come before the server's first start.
func withTokens(ctx context.Context, database *config.Database, use func(admin.Tokens) error) error {
	facts, err := openServersStore(ctx, database)
	if err != nil {
		return err
	}
	defer func() { _ = facts.Close() }()
	return use(admin.NewTokens(facts))
}

func (c *tokenCreateCommand) Run(ctx context.Context, term *terminal) error {
	if c.Days == 0 {
		return errors.New("--days must be at least 1: every token expires")
	}
	if err := c.Resolve(); err != nil {
		return err
	}
	absent := absentDatabase(&c.Database)
	facts, err := openStore(ctx, &c.Database)
	if err != nil {
		return err
	}
	defer func() { _ = facts.Close() }()
	request := admin.TokenRequest{Name: c.Name, Scope: c.Scope, Kind: c.Kind, Days: c.Days, CreatedBy: "the command line"}
	token, secret, err := admin.NewTokens(facts).Create(ctx, request)
	if invalid := apperr.From(err); invalid.Code == apperr.Invalid {
		return fmt.Errorf("--%s %s", invalid.Field, invalid.Message)
	} else if err != nil {
		return err
	}
	if absent != "" {
		_, _ = fmt.Fprintf(term.err, "There was no database at %s, so one was made. If the server uses another, "+
			"set MADEBOOK_DATABASE_URL as it has it, and make the token again.\n", absent)
	} else if !token.Bound() {
		_, _ = fmt.Fprintf(term.err, "This database does not know %s yet. The token works once Madebook is installed there.\n", token.Scope)
	}
	if c.JSON {
		return printJSON(term, listedToken{token, fact.TokenActive, secret})
	}
	_, _ = fmt.Fprintf(term.err, "Token %s expires on %s.\n", token.ID, token.ExpiresAt.Format(time.DateOnly))
	_, err = fmt.Fprintln(term.out, secret)
	return err
}

type tokenListCommand struct {
	JSON bool `help:"Print JSON."`

	config.Database `embed:""`
}

func (c *tokenListCommand) Run(ctx context.Context, term *terminal) error {
	return withTokens(ctx, &c.Database, func(tokens admin.Tokens) error {
		all, err := tokens.List(ctx)
		if err != nil {
			return err
		}
		listed := make([]listedToken, len(all))
		for i, token := range all {
			listed[i] = listedToken{Token: token, State: token.State(time.Now())}
		}
		if c.JSON {
			return printJSON(term, listed)
		}
		table := tabwriter.NewWriter(term.out, 0, 0, 2, ' ', 0)
		_, _ = fmt.Fprintln(table, "ID\tNAME\tKIND\tSCOPE\tSTATE\tEXPIRES\tCREATED BY\tPREFIX\tLAST USED")
		for _, each := range listed {
			used := "-"
			if !each.UsedAt.IsZero() {
				used = each.UsedAt.Format(time.DateOnly)
			}
			_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n", each.ID, each.Name, each.Kind, each.Scope,
				each.State, each.ExpiresAt.Format(time.DateOnly), each.CreatedBy, cmp.Or(each.Prefix, "-"), used)
		}
		return table.Flush()
	})
}

type tokenRevokeCommand struct {
	Token string `arg:"" help:"The token's id, or its name if only one active token has that."`
	JSON  bool   `help:"Print JSON."`

	config.Database `embed:""`
}

func (c *tokenRevokeCommand) Run(ctx context.Context, term *terminal) error {
	return withTokens(ctx, &c.Database, func(tokens admin.Tokens) error {
		all, err := tokens.List(ctx)
		if err != nil {
			return err
		}
		id, err := tokenMeant(all, c.Token)
		if err != nil {
			return err
		}
		token, err := tokens.Revoke(ctx, id)
		if err != nil {
			return err
		}
		text := fmt.Sprintf("Revoked %s (%s).\n", token.ID, token.Name)
		return printResult(term, c.JSON, listedToken{Token: token, State: fact.TokenRevoked}, text)
	})
}

// tokenMeant finds the one token that has that id, or is active under that name.
func tokenMeant(all []fact.Token, typed string) (fact.TokenID, error) {
	var meant []fact.TokenID
	for _, token := range all {
		activeUnderName := token.Name == typed && token.State(time.Now()) == fact.TokenActive
		if string(token.ID) == typed || activeUnderName {
			meant = append(meant, token.ID)
		}
	}
	switch len(meant) {
	case 0:
		// The argument is not repeated: it may be a secret, given by mistake.
		return "", errors.New("no token has that id, and no active one that name: see madebook token list")
	case 1:
		return meant[0], nil
	default:
		return "", fmt.Errorf("%d tokens have that name: give one of the ids %v", len(meant), meant)
	}
}

package admin

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/madebook/madebook/app/apperr"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/app/store"
)

// How long a token lasts.
const (
	DefaultTokenDays = 90
	MaxTokenDays     = 366
)

const (
	// secretPrefix lets a secret scanner recognise a leaked token.
	secretPrefix = "mbk_"
	// shownPrefixLength keeps four random characters of a secret, which leaves it 236 unknown bits.
	shownPrefixLength = len(secretPrefix) + 4
	maxTokenName      = 100
	// repeatWindow is how long a repeated request, such as a double click, is still shown the secret.
	repeatWindow = time.Minute
)

// Tokens issues, lists and revokes bearer tokens. It needs the database alone, and no GitHub credentials.
type Tokens struct{ facts *store.Store }

// NewTokens returns the tokens that a database holds.
func NewTokens(facts *store.Store) Tokens { return Tokens{facts} }

// TokenRequest is a request for a token. The caller has checked that its maker may grant the scope.
type TokenRequest struct {
	Name  string
	Scope fact.Scope
	// Kind is an agent's where empty, and Days DefaultTokenDays where 0.
	Kind fact.TokenKind
	Days int
	// CreatedBy is a GitHub login, or words for where else it was made.
	CreatedBy string
	// Nonce, if set, makes the request safe to repeat: the same one gives the same token. Its secret then follows
	// from Nonce and Key, so Key must be a secret of the maker's that is never stored.
	Nonce, Key string
}

func (n TokenRequest) check() error {
	switch {
	case n.Name == "" || report.Plain(n.Name) != n.Name:
		return apperr.InvalidField("name", "must be one line of text, such as the agent's name")
	case !n.Scope.Valid():
		return apperr.InvalidField("scope", "must be OWNER or OWNER/REPO")
	case n.Kind != fact.AgentToken && n.Kind != fact.CodeBookToken:
		return apperr.InvalidField("kind", "must be agent or codebook")
	case n.Days < 1 || n.Days > MaxTokenDays:
		return apperr.InvalidField("days", "must be between 1 and %d", MaxTokenDays)
	default:
		return apperr.CheckLength("name", n.Name, maxTokenName)
	}
}

// Create makes a token and returns its secret, which cannot be had again.
func (t Tokens) Create(ctx context.Context, asked TokenRequest) (token fact.Token, secret string, err error) {
	asked.Name, asked.Scope = strings.TrimSpace(asked.Name), fact.Scope(strings.TrimSpace(string(asked.Scope)))
	asked.Kind, asked.Days = cmp.Or(asked.Kind, fact.AgentToken), cmp.Or(asked.Days, DefaultTokenDays)
	if err := asked.check(); err != nil {
		return fact.Token{}, "", err
	}
	now := t.facts.Now().UTC().Truncate(time.Millisecond)
	nonce, key := cmp.Or(asked.Nonce, rand.Text()), cmp.Or(asked.Key, rand.Text())
	secret = secretPrefix + derive(key+" "+nonce)
	token = fact.Token{
		ID: fact.TokenID(strings.ToLower(derive(nonce)[:12])), Prefix: secret[:shownPrefixLength],
		Name: asked.Name, Kind: asked.Kind, Scope: asked.Scope,
		CreatedBy: asked.CreatedBy, CreatedAt: now, ExpiresAt: now.AddDate(0, 0, asked.Days),
	}
	if err := t.facts.SaveToken(ctx, token, hashSecret(secret)); err != nil {
		return fact.Token{}, "", fmt.Errorf("storing the token: %w", err)
	}
	token, err = t.facts.TokenByHash(ctx, hashSecret(secret))
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return fact.Token{}, "", err
	}
	if err != nil || now.Sub(token.CreatedAt) > repeatWindow || token.State(now) != fact.TokenActive {
		return fact.Token{}, "", apperr.New(apperr.Conflict, "That form has already made its token, "+
			"which cannot be shown again. If you did not copy it, revoke it and create another.")
	}
	token, err = t.facts.BindToken(ctx, token)
	return token, secret, err
}

// derive hashes a text into 52 letters and digits.
func derive(text string) string {
	sum := sha256.Sum256([]byte(text))
	return base32.StdEncoding.WithPadding(base32.NoPadding).EncodeToString(sum[:])
}

// hashSecret needs no salt or stretching: a secret is 256 random bits.
func hashSecret(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// List lists every token, newest first, expired and revoked ones included.
func (t Tokens) List(ctx context.Context) ([]fact.Token, error) { return t.facts.Tokens(ctx) }

// Revoke ends a token at once, on every replica. What it reported stays.
func (t Tokens) Revoke(ctx context.Context, id fact.TokenID) (fact.Token, error) {
	if err := t.facts.RevokeToken(ctx, id); err != nil {
		return fact.Token{}, err
	}
	return t.facts.Token(ctx, id)
}

package fact

import (
	"strings"
	"time"
)

// TokenID names a token in lists. It is no secret.
type TokenID string

// TokenKind is who holds a token.
type TokenKind string

// The kinds of token.
const (
	AgentToken    TokenKind = "agent"
	CodeBookToken TokenKind = "codebook"
)

// TokenState is whether a token still works.
type TokenState string

// The states of a token.
const (
	TokenActive  TokenState = "active"
	TokenExpired TokenState = "expired"
	TokenRevoked TokenState = "revoked"
)

// Scope is "owner" or "owner/repository", as it was typed.
type Scope string

// Owner is the account that the scope lies in.
func (s Scope) Owner() string {
	owner, _, _ := strings.Cut(string(s), "/")
	return owner
}

// OneRepository reports whether the scope is less than a whole account.
func (s Scope) OneRepository() bool { return strings.Contains(string(s), "/") }

// Token lets its holder read missions and report on them. It never holds the secret.
type Token struct {
	ID TokenID `json:"id"`
	// Name is the issuer of everything that it reports.
	Name  string    `json:"name"`
	Kind  TokenKind `json:"kind"`
	Scope Scope     `json:"scope"`
	// Installation and Repo are what the names in Scope meant when first known; 0 until then.
	Installation InstallationID `json:"-"`
	Repo         RepoID         `json:"-"`
	CreatedBy    string         `json:"created_by"`
	CreatedAt    time.Time      `json:"created_at"`
	ExpiresAt    time.Time      `json:"expires_at"`
	RevokedAt    time.Time      `json:"revoked_at,omitzero"`
	// Prefix is the start of its secret, and UsedAt its last use, to within a minute.
	Prefix string    `json:"prefix,omitempty"`
	UsedAt time.Time `json:"last_used_at,omitzero"`
	// AccessChangedAt is when a webhook last said that its maker's access may have changed.
	AccessChangedAt time.Time `json:"-"`
}

// Maker is the lower-case login of the person whose write access the token rests on. It is empty for one that an
// operator made: CreatedBy then holds words, and no login has a space.
func (t Token) Maker() string {
	if !t.Scope.OneRepository() || strings.Contains(t.CreatedBy, " ") {
		return ""
	}
	return strings.ToLower(t.CreatedBy)
}

// State is how the token stands at a moment.
func (t Token) State(now time.Time) TokenState {
	switch {
	case !t.RevokedAt.IsZero():
		return TokenRevoked
	case !now.Before(t.ExpiresAt):
		return TokenExpired
	default:
		return TokenActive
	}
}

// Bound reports whether the scope is tied to GitHub's numeric ids. Until it is, it covers nothing.
func (t Token) Bound() bool {
	lacksRepo := t.Scope.OneRepository() && t.Repo == 0
	return t.Installation != 0 && !lacksRepo
}

// Covers reports whether a repository is in the token's scope. The scope follows a
// rename, but not a transfer to another account, and whoever reuses a name gains nothing.
func (t Token) Covers(repo Repo) bool {
	if !t.Scope.OneRepository() {
		return repo.Installation == t.Installation
	}
	sameAccount := repo.Installation == t.Installation || strings.EqualFold(repo.Owner, t.Scope.Owner())
	return repo.ID == t.Repo && sameAccount
}

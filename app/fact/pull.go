package fact

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"

	"github.com/madebook/madebook/gate"
)

// PullState is whether a pull request is open, and if not how it ended.
type PullState string

// The states of a pull request.
const (
	Open   PullState = "open"
	Closed PullState = "closed"
	Merged PullState = "merged"
)

// Pull is a pull request.
type Pull struct {
	Number  int          `json:"number"`
	State   PullState    `json:"state"`
	Draft   bool         `json:"draft,omitempty"`
	Title   string       `json:"title"`
	Body    Body         `json:"body,omitzero"`
	Author  gate.Account `json:"author"`
	Labels  []string     `json:"labels,omitempty"`
	Head    gate.SHA     `json:"head"`
	HeadRef string       `json:"head_ref"`
	BaseRef string       `json:"base_ref"`
	Fork    bool         `json:"fork,omitempty"`

	UpdatedAt Second `json:"updated_at"`
	// Edited is set when the webhook of an edit announced this version.
	Edited bool `json:"edited,omitempty"`
	// Reopened is set on the version that the webhook of a reopening announces, in case that of the closing was lost.
	Reopened bool `json:"-"`
	// HeadSince is UpdatedAt as it stood when this head was first seen.
	HeadSince Second `json:"head_since,omitempty"`
	// Tenure counts the changes of head, base and state, so that a head which comes back is known to have been away.
	Tenure int `json:"stay,omitempty"`
	// Pushes are those that webhooks have announced. Of the author's own, only that of the head is kept.
	Pushes      []Push       `json:"pushes,omitempty"`
	MergedAt    Second       `json:"merged_at,omitempty"`
	MergedBy    gate.Account `json:"merged_by,omitzero"`
	MergeCommit gate.SHA     `json:"merge_commit,omitempty"`
}

// Same reports whether both say the same about everything that a verdict can rest on.
func (p Pull) Same(other Pull) bool {
	return p.State == other.State && p.Draft == other.Draft && p.Title == other.Title &&
		p.Body.Digest == other.Body.Digest && slices.Equal(p.Labels, other.Labels) &&
		p.Head == other.Head && p.HeadRef == other.HeadRef && p.BaseRef == other.BaseRef
}

// Body is the part of a pull request's or issue's description that matters to the gate.
type Body struct {
	Digest string `json:"digest,omitempty"`
	// Text is kept only where it may hold a contract.
	Text string `json:"text,omitempty"`
	// Closes is set where it may close an issue.
	Closes bool `json:"closes,omitempty"`
	// By wrote it last, where that is known.
	By gate.Account `json:"by,omitzero"`
}

var closingKeyword = regexp.MustCompile(`\b(close[sd]?|fix(e[sd])?|resolve[sd]?):?\s+\S*(#|/issues/)\d`)

// NewBody reduces a description.
func NewBody(text string, by gate.Account) Body {
	if text == "" {
		return Body{}
	}
	lower := strings.ToLower(text)
	body := Body{Digest: Digest(text), Closes: closingKeyword.MatchString(lower)}
	if strings.Contains(lower, "madebook") {
		body.Text, body.By = text, by
	}
	return body
}

// Digest is a short hash by which texts are compared.
func Digest(parts ...string) string {
	hash := sha256.New()
	for _, part := range parts {
		hash.Write([]byte(part))
		hash.Write([]byte{0})
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// ReviewState is a reviewer's opinion. Comments are no opinion and are not kept.
type ReviewState string

// The states of a review.
const (
	Approved         ReviewState = "approved"
	ChangesRequested ReviewState = "changes_requested"
	Dismissed        ReviewState = "dismissed"
)

// Review is an approval or a request for changes.
type Review struct {
	ID     int64        `json:"id"`
	Author gate.Account `json:"author"`
	State  ReviewState  `json:"state"`
	// Commit is the one first recorded: GitHub moves it forward after a rebase.
	Commit gate.SHA `json:"commit,omitempty"`
	// Base is the branch that the pull request aimed at when the review was given.
	Base        string `json:"base,omitempty"`
	URL         string `json:"url,omitempty"`
	SubmittedAt Second `json:"submitted_at"`
	// Witnessed is set when Commit comes from the webhook of its submission, and so is certain.
	Witnessed bool `json:"witnessed,omitempty"`
}

// Version implements Item. A dismissal is permanent.
func (r Review) Version() Version {
	version := Version{Type: ReviewType, ID: r.ID, State: string(r.State), Adverse: r.State != Approved}
	switch {
	case r.State == Dismissed:
		version.Rank = 2
	case r.Witnessed:
		version.Rank = 1
	}
	return version
}

// Group is a merge queue's commit.
type Group struct {
	Base      string `json:"base"`
	CreatedAt Second `json:"created_at"`
	// State is Open while it is in the queue.
	State PullState `json:"state"`
}

// Version implements Item.
func (g Group) Version() Version {
	rank := slices.Index([]PullState{Open, Closed, Merged}, g.State)
	return Version{Type: GroupType, Rank: int64(rank), State: string(g.State)}
}

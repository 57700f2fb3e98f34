package fact

// Help is an agent's request for a person.
type Help struct {
	Reason string `json:"reason"`
	// LastReview is the highest id among the pull request's reviews when it was made. A later review answers it.
	LastReview int64 `json:"last_review,omitempty"`
}

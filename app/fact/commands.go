package fact

import (
	"regexp"
	"strings"

	"github.com/madebook/madebook/gate"
)

// MaxReasonLength bounds an override's reason, in characters.
const MaxReasonLength = 1000

// Command is a review whose text is "/madebook override REASON". It is only a request: it becomes an
// Override, or is refused, once Madebook has found out whether its author may give one.
type Command struct {
	Review      int64  `json:"review"`
	Reason      string `json:"reason,omitempty"`
	SubmittedAt Second `json:"submitted_at,omitempty"`
	// Tenure is the pull request's tenure number when the review's webhook arrived.
	Tenure int `json:"stay,omitempty"`
	// Edited is set where the text is not known to be as submitted. Such a text is never obeyed.
	Edited bool `json:"edited,omitempty"`
	// Refused, in an entry, says why it was not obeyed.
	Refused string `json:"refused,omitempty"`
}

// ListedCommand is a review, as a read shows it, that is a command or may have been one before an edit.
type ListedCommand struct {
	Command
	By     gate.Account `json:"by"`
	Commit gate.SHA     `json:"commit"`
	// Approves is set for an approval, which GitHub moves to a new head.
	Approves bool `json:"approves,omitempty"`
}

var overrideCommand = regexp.MustCompile(`(?is)^\s*/madebook[ \t]+override(\s.*)?$`)

// ParseCommand reports whether a review's text is the command, and gives the reason. One that is too long
// is cut to a character more than is allowed.
func ParseCommand(text string) (reason string, isCommand bool) {
	match := overrideCommand.FindStringSubmatch(text)
	if match == nil {
		return "", false
	}
	characters := []rune(strings.TrimSpace(strings.ReplaceAll(match[1], "\r\n", "\n")))
	return string(characters[:min(len(characters), MaxReasonLength+1)]), true
}

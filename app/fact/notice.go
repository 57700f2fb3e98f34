package fact

import (
	"time"

	"github.com/madebook/madebook/gate"
)

// NoticeType is why people are told of something.
type NoticeType string

// The types of notice. A direct push and a force-push are bypasses too.
const (
	InterveneNotice NoticeType = "intervene"
	OverrideNotice  NoticeType = "override"
	BypassNotice    NoticeType = "bypass"
)

// Notice is an event that people should hear of without looking.
type Notice struct {
	// ID is the same however often the event is found, which is what makes it be posted once.
	ID          string     `json:"id"`
	Type        NoticeType `json:"type"`
	At          time.Time  `json:"at"`
	Repository  string     `json:"repository"`
	Mission     MissionID  `json:"mission,omitempty"`
	PullRequest int        `json:"pull_request,omitempty"`
	Commit      gate.SHA   `json:"commit,omitempty"`
	By          string     `json:"by,omitempty"`
	// Title and Detail may hold users' words.
	Title  string `json:"title"`
	Detail string `json:"detail"`
}

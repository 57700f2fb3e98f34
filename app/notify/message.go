package notify

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/gate"
)

// longestText leaves room for escaping within the 3,000 characters of one of Slack's blocks.
const longestText = 500

// message is in the form of https://docs.slack.dev/messaging/sending-messages-using-incoming-webhooks.
type message struct {
	// Text is the whole notice, for a phone's notification and for services that do not know blocks.
	Text        string  `json:"text"`
	Markup      bool    `json:"mrkdwn"`
	UnfurlLinks bool    `json:"unfurl_links"`
	Blocks      []block `json:"blocks"`
	Event       event   `json:"madebook"`
}

type block struct {
	Type string    `json:"type"`
	Text blockText `json:"text"`
}

type blockText struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

// event is for programs. It holds no free text.
type event struct {
	ID          string          `json:"id"`
	Type        fact.NoticeType `json:"type"`
	At          time.Time       `json:"at"`
	Repository  string          `json:"repository"`
	PullRequest int             `json:"pull_request,omitempty"`
	Commit      gate.SHA        `json:"commit,omitempty"`
	By          string          `json:"by,omitempty"`
	URL         string          `json:"url"`
}

// defuser escapes the three characters that Slack asks for. The zero-width spaces keep it, and the services that
// take its form, from making a mention or a link of the rest.
var defuser = strings.NewReplacer(
	"&", "&amp;", "<", "&lt;", ">", "&gt;",
	"@", "@\u200b", "://", ":\u200b//", "www.", "www\u200b.", "](", "]\u200b(",
)

// inert makes users' words one short line that can only be read.
func inert(words string) string {
	letters := []rune(report.Plain(words))
	if len(letters) > longestText {
		letters = append(letters[:longestText], '…')
	}
	return defuser.Replace(string(letters))
}

var headings = map[fact.NoticeType]string{
	fact.InterveneNotice: "Needs a person to intervene",
	fact.OverrideNotice:  "Gate overridden",
	fact.BypassNotice:    "Gate bypassed",
}

func newMessage(notice fact.Notice, link string) message {
	heading, subject := cmp.Or(headings[notice.Type], string(notice.Type)), notice.Repository
	if notice.By != "" {
		heading += " by " + notice.By
	}
	if notice.PullRequest != 0 {
		subject += fmt.Sprint("#", notice.PullRequest)
	} else if notice.Commit != "" {
		subject += " at " + notice.Commit.Short()
	}
	heading, subject = inert(heading), inert(subject)
	title, detail := "“"+inert(notice.Title)+"”", cmp.Or(inert(notice.Detail), "No more is known.")
	return message{
		Text: fmt.Sprintf("%s: %s %s\n%s\n%s", heading, subject, title, detail, link),
		Blocks: []block{
			{"section", blockText{"mrkdwn", fmt.Sprintf("*%s:* <%s|%s>", heading, link, subject)}},
			{"section", blockText{"plain_text", title}},
			{"section", blockText{"plain_text", detail}},
		},
		Event: event{
			ID: notice.ID, Type: notice.Type, At: notice.At, Repository: notice.Repository,
			PullRequest: notice.PullRequest, Commit: notice.Commit, By: notice.By, URL: link,
		},
	}
}

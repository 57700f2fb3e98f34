package githost

import (
	"strings"

	"github.com/madebook/madebook/app/fact"
)

// A pull request's last reopening is read only while an override stands, in case its webhooks were lost.

const reopenedAlias = "reopened"

func askReopened(q *query, index string, repo fact.Repo, number int) {
	q.askRepo(reopenedAlias+index, repo, "pullRequest(number:"+q.with("pull"+index, "Int!", number)+
		"){timelineItems(last:1,itemTypes:[REOPENED_EVENT]){nodes{... on ReopenedEvent{createdAt}}}}")
}

// reopeningUnavailable lets the read stand without it: an override is often needed just when things are failing.
func reopeningUnavailable(failure *queryError) bool {
	return strings.HasPrefix(failure.at(0), reopenedAlias)
}

func reopenedAt(result *answer, index string) (at fact.Second) {
	for _, event := range field[struct {
		PullRequest struct {
			Timeline connection[timelineEvent] `json:"timelineItems"`
		} `json:"pullRequest"`
	}](result, reopenedAlias+index).PullRequest.Timeline.Nodes {
		at = fact.At(event.CreatedAt)
	}
	return at
}

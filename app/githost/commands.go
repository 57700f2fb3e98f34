package githost

import (
	"time"

	"github.com/madebook/madebook/app/fact"
)

// commandFields has the texts of the newest reviews. They can be long, so they are read only where the policy has an override.
const commandFields = " texts:reviews(last:50,states:[COMMENTED,APPROVED,CHANGES_REQUESTED])" +
	"{nodes{fullDatabaseId state submittedAt body lastEditedAt commit{oid} author" + actorFields + "}}"

type reviewText struct {
	reviewNode
	Body         string    `json:"body"`
	LastEditedAt time.Time `json:"lastEditedAt"`
}

func (n *pullNode) commands() []fact.ListedCommand {
	var commands []fact.ListedCommand
	for _, review := range n.Texts.Nodes {
		reason, isCommand := fact.ParseCommand(review.Body)
		edited := !review.LastEditedAt.IsZero()
		if isCommand || edited {
			commands = append(commands, fact.ListedCommand{
				Command: fact.Command{Review: review.ID, Reason: reason, SubmittedAt: fact.At(review.SubmittedAt), Edited: edited},
				By:      review.Author.account(), Commit: review.Commit.OID, Approves: review.State == "APPROVED",
			})
		}
	}
	return commands
}

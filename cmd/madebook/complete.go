package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/madebook/madebook/handlers/wire"
)

type completeCommand struct {
	agentFlags `embed:""`
}

func (c *completeCommand) Run(ctx context.Context, term *terminal) error {
	mission, err := c.mission(ctx)
	if err != nil {
		return err
	}
	route := "/missions/" + string(mission.ID) + "/implementation-complete"
	answer, err := callServer[wire.Readiness](ctx, &c.agentFlags, http.MethodPost, route, nil)
	if err != nil {
		return err
	}
	err = printResult(term, c.JSON, answer, describeReadiness(answer))
	switch head := workedOnCommit(ctx, string(answer.Commit)); {
	case err != nil:
		return err
	case answer.EvidenceGate.Unknown:
		return errors.New("the server has not been able to read this commit from GitHub: try again")
	case c.fromCheckout() && head != "" && head != string(answer.Commit):
		_, _ = fmt.Fprintln(term.err,
			"The commit checked out here is not the mission's, so this answer is not about it. Push it, and ask again.")
		return errDoesNotHold
	case !answer.ReadyForPullRequest:
		return errDoesNotHold
	default:
		return nil
	}
}

func describeReadiness(answer wire.Readiness) string {
	var text answerText
	if answer.ReadyForPullRequest {
		text.line("The gate is satisfied, and nothing rests on your own word.")
	}
	text.requirements("Still required:", answer.StillRequired)
	text.requirements("Resting on your own word:", answer.RestingOnYourOwnWord)
	text.blockers(answer.EvidenceGate.Blockers)
	text.weakenedTests(answer.EvidenceGate.WeakenedTests)
	text.next(answer.Next)
	text.line(answer.Note)
	return text.String()
}

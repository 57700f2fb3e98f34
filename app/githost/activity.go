package githost

import (
	"context"
	"fmt"
	"iter"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

// activity is an entry of https://docs.github.com/rest/repos/repos#list-repository-activities, which go-github lacks.
type activity struct {
	ID        int64         `json:"id"`
	Type      fact.MoveType `json:"activity_type"`
	Before    gate.SHA      `json:"before"`
	After     gate.SHA      `json:"after"`
	Actor     User          `json:"actor"`
	Timestamp time.Time     `json:"timestamp"`
}

// orNone turns the zeros that GitHub writes for "no commit" into an empty hash.
func orNone(sha gate.SHA) gate.SHA {
	if strings.Trim(string(sha), "0") == "" {
		return ""
	}
	return sha
}

// activityLog yields a branch's updates, newest first, and reads a page only when it gets to it. An error ends it.
func (c *Client) activityLog(ctx context.Context, repo fact.Repo, branch string) iter.Seq2[fact.Move, error] {
	return func(yield func(fact.Move, error) bool) {
		query := url.Values{"ref": {"refs/heads/" + branch}, "per_page": {strconv.Itoa(pageSize)}}
		for range mostPages {
			var listed []activity
			response, err := rest(ctx, c, repoPath(repo, "/activity?"+query.Encode()), &listed)
			if err != nil {
				yield(fact.Move{}, fmt.Errorf("listing the pushes to %s: %w", branch, err))
				return
			}
			for _, each := range listed {
				move := fact.Move{
					ID: each.ID, Type: each.Type, Before: orNone(each.Before), After: orNone(each.After),
					By: each.Actor.Fact(), At: each.Timestamp.UTC(),
				}
				if !yield(move, nil) {
					return
				}
			}
			switch {
			case response.After != "":
				query.Set("after", response.After)
			case response.NextPage != 0:
				query.Set("page", strconv.Itoa(response.NextPage))
			default:
				return
			}
		}
	}
}

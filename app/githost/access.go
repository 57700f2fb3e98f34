package githost

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/google/go-github/v62/github"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/safe"
)

// REST's collaborator endpoints need only the metadata permission, which every App has.

// accessAtOnce bounds the people whose access is asked for side by side.
const accessAtOnce = 8

// accessOf reads each person's permission. https://docs.github.com/rest/collaborators/collaborators
func (c *Client) accessOf(ctx context.Context, repo fact.Repo, logins []string) (map[string]fact.Permission, error) {
	levels := make([]fact.Permission, len(logins))
	group, ctx := safe.NewGroup(ctx)
	group.SetLimit(accessAtOnce)
	for i, login := range logins {
		group.Go(func() error {
			// go-github lacks the role.
			var found struct {
				Permission string `json:"permission"`
				Role       string `json:"role_name"`
			}
			_, err := rest(ctx, c, repoPath(repo, "/collaborators/"+url.PathEscape(login)+"/permission"), &found)
			switch {
			case errors.Is(err, ErrNotFound), found.Permission == "none":
				levels[i] = fact.NoAccess
			case err != nil:
				return fmt.Errorf("reading the access of %s: %w", login, err)
			case found.Role == "maintain":
				levels[i] = fact.MaintainAccess
			default:
				levels[i] = permissionOf(strings.ToUpper(found.Permission))
			}
			return nil
		})
	}
	err := group.Wait()
	access := make(map[string]fact.Permission, len(logins))
	for i, login := range logins {
		access[login] = levels[i]
	}
	return access, err
}

// writers lists the first page of people with write access. A list that GitHub refuses counts as too long to read.
func (c *Client) writers(ctx context.Context, repo fact.Repo) (*fact.Writers, error) {
	options := github.ListCollaboratorsOptions{Permission: "push", ListOptions: github.ListOptions{PerPage: pageSize}}
	listed, response, err := get(c, func(api *github.Client) ([]*github.User, *github.Response, error) {
		return api.Repositories.ListCollaborators(ctx, repo.Owner, repo.Name, &options)
	})
	if errors.Is(err, ErrRefused) {
		return &fact.Writers{Capped: true}, nil
	} else if err != nil {
		return nil, fmt.Errorf("listing who can write: %w", err)
	}
	writers := &fact.Writers{Capped: response.NextPage != 0 || len(listed) == 0}
	for _, person := range listed {
		writers.People = append(writers.People, userOf(person).Fact())
	}
	return writers, nil
}

// mostAccessLookups bounds the calls that reviews by strangers to a public repository can cause.
const mostAccessLookups = 20

// reviewerAccess says, by the review's id, whether its author can write. GraphQL may not own up to an organisation's
// private members, so REST is asked about those who it says cannot, or about all where it would not say.
func (r *read) reviewerAccess(ctx context.Context, reviews []reviewNode, withheld bool) (map[int64]fact.Permission, error) {
	objectsFirst := func(review reviewNode) int {
		if review.State == "CHANGES_REQUESTED" {
			return 0
		}
		return 1
	}
	var toLookUp []string
	for _, review := range slices.SortedStableFunc(slices.Values(reviews), func(a, b reviewNode) int {
		return cmp.Compare(objectsFirst(a), objectsFirst(b))
	}) {
		who := review.Author.account()
		couldCount := who.ID != 0 && review.State != "DISMISSED"
		// A bot is no collaborator, and GraphQL has no reason to hide its access.
		if couldCount && !review.CanPush && !who.Bot && !slices.Contains(toLookUp, who.Login) {
			toLookUp = append(toLookUp, who.Login)
		}
	}
	if !withheld {
		toLookUp = toLookUp[:min(len(toLookUp), mostAccessLookups)]
	}
	access, err := r.accessOf(ctx, r.repo, toLookUp)
	if err != nil {
		return nil, err
	}
	byReview := make(map[int64]fact.Permission, len(reviews))
	for _, review := range reviews {
		who := review.Author.account()
		// Where nothing says whether a bot can write, its objection stands. Its approval never counts.
		unknownBot := withheld && who.Bot
		canWrite := review.CanPush || access[who.Login].CanWrite() || unknownBot
		if byReview[review.ID] = fact.ReadAccess; canWrite && who.ID != 0 {
			byReview[review.ID] = fact.WriteAccess
		}
	}
	return byReview, nil
}

package sandbox

import (
	"encoding/json"
	"net/http"
	"slices"
)

// Requested lists the logins and team slugs that are asked for a review.
func (p *Pull) Requested() []string {
	defer p.repo.github.look()()
	return slices.Concat(p.requestedPeople, p.requestedTeams)
}

func (g *GitHub) routeReviewRequests() {
	const path = "/pulls/{number}/requested_reviewers"
	g.repoAPI(http.MethodGet, path, "pull_requests", func(r request, repo *Repo) reply {
		pull := repo.pull(int(r.number("number")))
		if pull == nil {
			return notFound
		}
		return ok(object{
			"users": each(pull.requestedPeople, func(login string) object { return object{"login": login} }),
			"teams": each(pull.requestedTeams, func(slug string) object { return object{"slug": slug} }),
		})
	})
	g.repoAPI(http.MethodPost, path, "pull_requests", g.requestReviews)
}

func (g *GitHub) requestReviews(r request, repo *Repo) reply {
	var body struct {
		People []string `json:"reviewers"`
		Teams  []string `json:"team_reviewers"`
	}
	pull := repo.pull(int(r.number("number")))
	switch {
	case r.installation == nil || r.installation.permissions["pull_requests"] != "write":
		return inaccessible
	case pull == nil || json.NewDecoder(r.Body).Decode(&body) != nil:
		return notFound
	}
	for _, login := range body.People {
		if person := g.account(login); person == nil || person == pull.author || repo.level(person) == NoAccess {
			return refuse(http.StatusUnprocessableEntity, "That person cannot be asked for a review.")
		}
	}
	pull.requestedPeople = slices.Concat(pull.requestedPeople, body.People)
	pull.requestedTeams = slices.Concat(pull.requestedTeams, body.Teams)
	return reply{http.StatusCreated, pull.rest()}
}

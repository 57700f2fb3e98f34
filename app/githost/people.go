package githost

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

const collaboratorFields = "{totalCount edges{permission node{login databaseId}}}"

type collaborators struct {
	Collaborators struct {
		TotalCount int `json:"totalCount"`
		Edges      []struct {
			Permission string `json:"permission"`
			Node       actor  `json:"node"`
		} `json:"edges"`
	} `json:"collaborators"`
}

func permissionOf(level string) fact.Permission {
	switch level {
	case "ADMIN":
		return fact.AdminAccess
	case "MAINTAIN":
		return fact.MaintainAccess
	case "WRITE":
		return fact.WriteAccess
	default:
		return fact.ReadAccess
	}
}

// askTeam lists a team's members, child teams' included, or those among them who match a search.
func askTeam(q *query, alias string, team gate.Principal, search string) {
	organisation, slug, _ := strings.Cut(string(team), "/")
	filter := ""
	if search != "" {
		filter = ",query:" + q.with(alias+"Search", "String!", search)
	}
	q.ask(alias, "organization(login:"+q.with(alias+"Owner", "String!", organisation)+"){team(slug:"+q.with(alias, "String!", slug)+
		"){members(first:100,membership:ALL"+filter+"){totalCount nodes{login}}}}")
}

func membersOf(result *answer, alias string) (logins []string, total int, exists bool) {
	team := field[struct {
		Team *struct {
			Members connection[actor] `json:"members"`
		} `json:"team"`
	}](result, alias).Team
	if team == nil {
		return nil, 0, false
	}
	for _, member := range team.Members.Nodes {
		logins = append(logins, strings.ToLower(member.Login))
	}
	slices.Sort(logins)
	return logins, team.Members.TotalCount, true
}

const teamAlias, accountAlias = "team", "account"

func askPeople(q *query, repo fact.Repo, questions fact.Questions) {
	for i, team := range questions.Teams {
		askTeam(q, teamAlias+strconv.Itoa(i), team, "")
	}
	for i, login := range questions.Access {
		alias := "access" + strconv.Itoa(i)
		q.askRepo(alias, repo, "collaborators(first:1,login:"+q.with(alias, "String!", login)+")"+collaboratorFields)
	}
	for i, login := range questions.Accounts {
		alias := accountAlias + strconv.Itoa(i)
		q.ask(alias, "user(login:"+q.with(alias, "String!", login)+"){login}")
	}
	if questions.Writers {
		q.askRepo("writers", repo, "collaborators(first:100)"+collaboratorFields)
	}
}

func (r *read) readPeople(ctx context.Context, result *answer, reading *fact.Reading) error {
	reading.Access = map[string]fact.Permission{}
	for i, login := range r.questions.Access {
		reading.Access[login] = fact.NoAccess
		for _, edge := range field[collaborators](result, "access"+strconv.Itoa(i)).Collaborators.Edges {
			if strings.EqualFold(edge.Node.Login, login) {
				reading.Access[login] = permissionOf(edge.Permission)
			}
		}
	}
	if result.withholds("", "collaborators") {
		var err error
		if reading.Access, err = r.accessOf(ctx, r.repo, r.questions.Access); err != nil {
			return err
		}
	}
	reading.Accounts = map[string]bool{}
	for i, login := range r.questions.Accounts {
		alias := accountAlias + strconv.Itoa(i)
		reading.Accounts[login] = field[actor](result, alias).Login != "" || result.refuses(alias)
	}
	if result.withholds("writers", "collaborators") {
		var err error
		if reading.Writers, err = r.writers(ctx, r.repo); err != nil {
			return err
		}
	} else if r.questions.Writers {
		listed := field[collaborators](result, "writers").Collaborators
		reading.Writers = &fact.Writers{Capped: listed.TotalCount > len(listed.Edges) || listed.TotalCount == 0}
		for _, edge := range listed.Edges {
			if permissionOf(edge.Permission).CanWrite() {
				reading.Writers.People = append(reading.Writers.People, edge.Node.account())
			}
		}
	}

	reading.Teams = map[gate.Principal]gate.Team{}
	for i, name := range r.questions.Teams {
		alias := teamAlias + strconv.Itoa(i)
		members, total, exists := membersOf(result, alias)
		team := gate.Team{Members: members}
		switch {
		case result.refuses(alias):
			team.Problem = fmt.Sprintf("Madebook may not read the team %s: "+
				"it needs the permission members: read in that organisation.", name)
		case !exists:
			team.Problem = fmt.Sprintf("The team %s does not exist.", name)
		case total > len(members):
			var err error
			if team, err = r.searchTeam(ctx, name); err != nil {
				return err
			}
		}
		reading.Teams[name] = team
	}
	return nil
}

// searchTeam asks a team that is too large to list about just the people who matter.
func (r *read) searchTeam(ctx context.Context, name gate.Principal) (gate.Team, error) {
	team := gate.Team{Large: true, Only: r.questions.People}
	for people := range slices.Chunk(r.questions.People, 50) {
		var q query
		for i, login := range people {
			askTeam(&q, teamAlias+strconv.Itoa(i), name, login)
		}
		result, err := r.graphQL(ctx, &q, nil)
		if err != nil {
			return team, err
		}
		for i, login := range people {
			if matches, _, _ := membersOf(result, teamAlias+strconv.Itoa(i)); slices.Contains(matches, login) {
				team.Members = append(team.Members, login)
			}
		}
		if result.failure != nil {
			return team, result.failure
		}
	}
	return team, nil
}

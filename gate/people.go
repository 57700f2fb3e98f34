package gate

import (
	"maps"
	"slices"
	"strings"
)

// Account is a GitHub user or bot. A bot's Login always ends in "[bot]".
// The zero Account is a deleted user, or an address that GitHub does not know.
type Account struct {
	ID    int64  `json:"id,omitempty"`
	Login string `json:"login,omitempty"`
	Bot   bool   `json:"bot,omitempty"`
}

// Is reports whether both are the same, existing account.
func (a Account) Is(other Account) bool {
	if a.ID != 0 && other.ID != 0 {
		return a.ID == other.ID
	}
	return a.Login != "" && strings.EqualFold(a.Login, other.Login)
}

// IsBot also knows a bot by its login alone, which is all that a commit's address gives.
func (a Account) IsBot() bool { return a.Bot || strings.HasSuffix(a.Login, "[bot]") }

// Principal is a login ("dana") or a team ("acme/payments"), in lower case and without "@".
type Principal string

// NewPrincipal normalises a login or team as people write it.
func NewPrincipal(text string) Principal {
	return Principal(strings.ToLower(strings.TrimPrefix(strings.TrimSpace(text), "@")))
}

// IsTeam reports whether p names a team.
func (p Principal) IsTeam() bool { return strings.Contains(string(p), "/") }

// IsAddress reports whether p is a code owner's e-mail address, which matches no reviewer.
func (p Principal) IsAddress() bool { return strings.Contains(string(p), "@") }

// String is the principal as people write it.
func (p Principal) String() string {
	if p.IsAddress() {
		return string(p)
	}
	return "@" + string(p)
}

// TeamsAmong lists the teams among principals, sorted and each once.
func TeamsAmong(principals []Principal) []Principal {
	distinct := slices.Compact(slices.Sorted(slices.Values(principals)))
	return slices.DeleteFunc(distinct, func(name Principal) bool { return !name.IsTeam() })
}

// Team is what GitHub said about one team.
type Team struct {
	// Problem says why the team cannot be used: it does not exist, or may not be read.
	Problem string `json:"problem,omitempty"`
	// Members are lower-case logins, child teams included.
	Members []string `json:"members,omitempty"`
	// Only is set for a team too large to list: GitHub was asked about just these logins.
	Only  []string `json:"only,omitempty"`
	Large bool     `json:"large,omitempty"`
}

// Lacks reports whether the team was read well enough to show that someone is not in it.
func (t Team) Lacks(login string) bool {
	login = strings.ToLower(login)
	asked := !t.Large || slices.Contains(t.Only, login)
	return asked && !slices.Contains(t.Members, login)
}

// Roster answers who is in which team, and remembers which teams it was asked
// about, so that the caller can read exactly those. It is not safe for concurrent use.
type Roster struct {
	teams      map[Principal]Team
	asked      map[Principal]struct{}
	incomplete bool
}

// NewRoster returns a roster over the teams read so far.
func NewRoster(teams map[Principal]Team) *Roster {
	return &Roster{teams: teams, asked: map[Principal]struct{}{}}
}

// Team returns what is known of a team.
func (r *Roster) Team(name Principal) (Team, bool) {
	r.asked[name] = struct{}{}
	team, known := r.teams[name]
	r.incomplete = r.incomplete || !known
	return team, known
}

// Includes reports whether login is one of the principals, or in one of their teams.
func (r *Roster) Includes(principals []Principal, login string) Answer {
	login = strings.ToLower(login)
	if login == "" {
		return No
	}
	if slices.Contains(principals, Principal(login)) {
		return Yes
	}
	answer := No
	for _, name := range principals {
		if !name.IsTeam() {
			continue
		}
		switch team, known := r.Team(name); {
		case slices.Contains(team.Members, login):
			return Yes
		case !known || team.Problem != "":
			answer = Unknown
		case team.Large && !slices.Contains(team.Only, login):
			answer, r.incomplete = Unknown, true
		}
	}
	return answer
}

// problems says why each unusable team among the principals is so.
func (r *Roster) problems(principals []Principal) Explanation {
	var problems Explanation
	for _, name := range principals {
		if !name.IsTeam() {
			continue
		}
		if team, _ := r.Team(name); team.Problem != "" {
			problems = append(problems, Quote(team.Problem))
		}
	}
	return problems
}

// Asked lists the teams that were consulted, sorted.
func (r *Roster) Asked() []Principal { return slices.Sorted(maps.Keys(r.asked)) }

// Incomplete reports whether reading the asked teams again could change an answer.
func (r *Roster) Incomplete() bool { return r.incomplete }

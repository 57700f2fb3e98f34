package sweep

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/gate"
)

// How much one query asks about.
const (
	teamsAtOnce  = 20
	loginsAtOnce = 50
)

// comparePeople has the green gates read again whose teams or access have changed. No fingerprint shows those.
// The same read shows which removals from teams GitHub has caught up with.
func (p *pass) comparePeople(ctx context.Context, installation fact.InstallationID, repos []store.RepoState) error {
	gates, err := p.Store.GreenGates(ctx, installation)
	if err != nil {
		return err
	}
	var all fact.Questions
	byRepo := map[fact.RepoID][]store.GreenGate{}
	for _, each := range gates {
		byRepo[each.Repo] = append(byRepo[each.Repo], each)
		all.Teams, all.People = slices.AppendSeq(all.Teams, maps.Keys(each.Teams)), append(all.People, each.People...)
	}
	removals, err := p.Store.StandingRemovals(ctx, installation)
	if err != nil {
		return err
	}
	for _, removal := range removals {
		all.Teams, all.People = append(all.Teams, removal.Team), append(all.People, removal.Login)
	}
	teams, err := p.readTeams(ctx, all)
	if err != nil {
		return err
	}
	var failures []error
	stillListed := func(removal fact.AccessRevocation) bool { return !teams[removal.Team].Lacks(removal.Login) }
	if shown := slices.DeleteFunc(removals, stillListed); len(shown) > 0 {
		failures = append(failures, p.Store.LapseRemovals(ctx, installation, shown))
	}
	for _, repo := range repos {
		fresh, err := p.readAccess(ctx, repo.Repo, byRepo[repo.ID])
		if err != nil {
			failures = append(failures, err)
			continue
		}
		fresh.Teams = teams
		var resyncs []store.Resync
		for _, each := range byRepo[repo.ID] {
			if peopleChanged(each, fresh) {
				resyncs = append(resyncs, store.Resync{Commit: each.Commit, Priority: queue.Urgent})
			}
		}
		if len(resyncs) > 0 {
			failures = append(failures, p.Store.SaveResyncs(ctx, repo.Repo, resyncs))
		}
	}
	return errors.Join(failures...)
}

func distinct[T ~string](list []T) []T { return slices.Compact(slices.Sorted(slices.Values(list))) }

// readTeams reads each team once, whichever repositories rest on it.
func (p *pass) readTeams(ctx context.Context, all fact.Questions) (map[gate.Principal]gate.Team, error) {
	teams, people := map[gate.Principal]gate.Team{}, distinct(all.People)
	for some := range slices.Chunk(distinct(all.Teams), teamsAtOnce) {
		reading, err := p.client.People(ctx, fact.Repo{}, fact.Questions{Teams: some, People: people})
		if err != nil {
			return nil, err
		}
		maps.Copy(teams, reading.Teams)
	}
	return teams, nil
}

// readAccess makes no call for gates that rest only on reviews, whose authors' access is in the fingerprint.
func (p *pass) readAccess(ctx context.Context, repo fact.Repo, gates []store.GreenGate) (fact.Reading, error) {
	var logins []string
	var asks []fact.Questions
	for _, each := range gates {
		logins = slices.AppendSeq(logins, maps.Keys(each.Access))
	}
	for some := range slices.Chunk(distinct(logins), loginsAtOnce) {
		asks = append(asks, fact.Questions{Access: some})
	}
	if slices.ContainsFunc(gates, func(each store.GreenGate) bool { return each.Writers != nil }) {
		asks = append(asks, fact.Questions{Writers: true})
	}
	fresh := fact.Reading{Access: map[string]fact.Permission{}}
	for _, questions := range asks {
		reading, err := p.client.People(ctx, repo, questions)
		if err != nil {
			return fresh, err
		}
		maps.Copy(fresh.Access, reading.Access)
		fresh.Writers = reading.Writers
	}
	return fresh, nil
}

// peopleChanged ignores those who have nothing to do with the gate: someone joining a team must not cost a read of
// every gate that names it.
func peopleChanged(was store.GreenGate, fresh fact.Reading) bool {
	for name, before := range was.Teams {
		now := fresh.Teams[name]
		moved := func(login string) bool {
			return slices.Contains(before.Members, login) != slices.Contains(now.Members, login)
		}
		if before.Problem != now.Problem || slices.ContainsFunc(was.People, moved) {
			return true
		}
	}
	for login, permission := range was.Access {
		if fresh.Access[login] != permission {
			return true
		}
	}
	return was.Writers != nil && !reflect.DeepEqual(was.Writers, fresh.Writers)
}

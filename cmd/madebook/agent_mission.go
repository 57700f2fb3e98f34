package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os/exec"
	"slices"
	"strings"

	"github.com/madebook/madebook/handlers/wire"
)

// errNoMission means that the server knows none for the checkout.
var errNoMission = errors.New("this branch has no mission: start one with madebook start, or give --pull-request or --mission")

// missionLookup is one place where the checkout's mission may be.
type missionLookup struct {
	path string
	// doubtful is set where the name may belong to other work, so that the mission must also be in HEAD's history.
	doubtful bool
	// branch, if set, is the name that the mission's branch must have, in the repository or in a fork.
	branch string
}

// mission finds the mission that the flags or the checkout point to, or starts one for the branch.
func (f *agentFlags) mission(ctx context.Context) (wire.Mission, error) {
	mission, start, err := f.findMission(ctx)
	// A branch can be used again after its pull request has ended.
	reused := err == nil && mission.State.Ended() && string(mission.Commit) != commitOf(ctx, "HEAD")
	needsNew := reused || errors.Is(err, errNoMission)
	if !needsNew || start.Branch == "" {
		return mission, err
	}
	return f.startMission(ctx, start)
}

func (f *agentFlags) startMission(ctx context.Context, start wire.Start) (wire.Mission, error) {
	mission, err := callServer[wire.Mission](ctx, f, http.MethodPost, "/missions", start)
	if isNotFound(err) {
		err = fmt.Errorf("%s: %w\nIf that is a fork, open the pull request, "+
			"and add its repository as a remote or give --repository", start.Repository, err)
	}
	return mission, err
}

// findMission starts nothing. It also returns the request that would, whose Branch is empty where none should be started.
func (f *agentFlags) findMission(ctx context.Context) (mission wire.Mission, start wire.Start, err error) {
	if f.Mission != "" && f.PullRequest == 0 {
		mission, err = callServer[wire.Mission](ctx, f, http.MethodGet, "/missions/"+url.PathEscape(f.Mission), nil)
		return mission, start, err
	}
	here, err := f.checkout(ctx)
	if err != nil {
		return mission, start, err
	}
	if here.pullRequest == 0 {
		start = wire.Start{Repository: cmp.Or(f.Repository, here.pushRepository), Branch: cmp.Or(here.tracked, here.branch)}
	}
	var ended []wire.Mission
	for _, lookup := range f.lookups(here) {
		found, err := callServer[wire.Mission](ctx, f, http.MethodGet, lookup.path, nil)
		switch {
		case isNotFound(err):
		case err != nil:
			return mission, start, err
		case lookup.doubtful && found.Commit != "" && !isInHistory(ctx, string(found.Commit)):
		case lookup.branch != "" && !strings.HasSuffix(":"+found.Branch, ":"+lookup.branch):
		case found.State.Ended():
			ended = append(ended, found)
		default:
			return found, start, nil
		}
	}
	switch {
	case len(ended) > 0:
		return ended[0], start, nil
	case here.pullRequest != 0:
		return mission, start, fmt.Errorf("no pull request #%d is in this token's scope in %s: check the number, or give --repository",
			here.pullRequest, strings.Join(f.repositories(here), " or "))
	case here.branch == "":
		return mission, start, errors.New("no branch is checked out here: give --branch, --pull-request or --mission")
	default:
		return mission, start, errNoMission
	}
}

// checkout reads the checkout, with the flags in place of what they override.
func (f *agentFlags) checkout(ctx context.Context) (checkout, error) {
	here := readCheckout(ctx, f.Branch)
	here.pullRequest = cmp.Or(f.PullRequest, here.pullRequest)
	_, gitMissing := exec.LookPath("git")
	namesWork := here.branch != "" || here.pullRequest != 0
	namesRepository := len(f.repositories(here)) > 0
	switch {
	case f.PullRequest < 0:
		return here, errors.New("--pull-request must be a pull request's number")
	case f.Repository != "" && strings.Count(strings.TrimSpace(f.Repository), "/") != 1:
		return here, errors.New("--repository must be OWNER/REPO")
	case namesWork && namesRepository:
		return here, nil
	case gitMissing != nil:
		return here, errors.New("git is not installed, so the checkout cannot be read: give --repository and --branch, or --mission")
	case !namesRepository:
		return here, errors.New("this checkout has no remote that names a repository: give --repository OWNER/REPO")
	default:
		return here, nil
	}
}

// repositories lists where the pull request may be. That of a fork is not where the branch is pushed, so that comes last.
func (f *agentFlags) repositories(here checkout) []string {
	if f.Repository != "" {
		return []string{strings.TrimSpace(f.Repository)}
	}
	others := slices.DeleteFunc(slices.Clone(here.repositories), func(name string) bool { return name == here.pushRepository })
	if here.pushRepository == "" {
		return others
	}
	return append(others, here.pushRepository)
}

// lookups lists where to look for the mission, the surest first.
func (f *agentFlags) lookups(here checkout) []missionLookup {
	var lookups []missionLookup
	for _, repository := range f.repositories(here) {
		owner, name, _ := strings.Cut(repository, "/")
		root := "/repos/" + url.PathEscape(owner) + "/" + url.PathEscape(name)
		if here.pullRequest != 0 {
			lookups = append(lookups, missionLookup{path: fmt.Sprintf("%s/pulls/%d/mission", root, here.pullRequest)})
			continue
		}
		query := func(key, value string) string { return root + "/mission?" + url.Values{key: {value}}.Encode() }
		add := func(key, value string, doubtful bool) {
			if value != "" {
				lookups = append(lookups, missionLookup{path: query(key, value), doubtful: doubtful})
			}
		}
		// The branch's name alone does not tell a fork's pull request from the repository's own.
		for _, commit := range here.possibleHeads {
			if commit != "" {
				lookups = append(lookups, missionLookup{path: query("commit", commit), branch: here.branch})
			}
		}
		switch pushOwner, _, _ := strings.Cut(here.pushRepository, "/"); {
		case here.branch == "":
			add("commit", here.pushed, false)
		case pushOwner == "" || strings.EqualFold(repository, here.pushRepository):
			add("branch", here.branch, here.tracked != "")
			add("branch", here.tracked, false)
		default:
			// The server knows a fork's branch by its pull request's author, who need not own the fork.
			add("branch", pushOwner+":"+cmp.Or(here.tracked, here.branch), false)
			add("commit", here.pushed, false)
			if f.Repository != "" {
				add("branch", cmp.Or(here.tracked, here.branch), false)
			}
		}
	}
	return lookups
}

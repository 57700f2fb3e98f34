package githost

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/safe"
	"github.com/madebook/madebook/gate"
)

// RequiredCheck is a check that must pass before a branch takes a merge.
type RequiredCheck struct {
	Name string
	// App is the only App whose word counts; 0 where anyone's does.
	App int64
}

// Protection is what GitHub shows of the checks that a branch requires.
type Protection struct {
	Checks []RequiredCheck
	// Hidden is set when the branch is protected in a way that GitHub does not show, which may require more.
	Hidden bool
	// Unavailable is set when GitHub offers the repository no rulesets, as for a private one on its free plan.
	Unavailable bool
	// Tip is the branch's latest commit; empty in a repository that has none.
	Tip gate.SHA
}

// branchRule is decoded here because go-github fails the whole list on a type of rule that it does not know.
type branchRule struct {
	Type       string `json:"type"`
	Parameters struct {
		Checks []struct {
			Context string `json:"context"`
			App     int64  `json:"integration_id"`
		} `json:"required_status_checks"`
	} `json:"parameters"`
}

// classicBranch has fields that go-github lacks.
type classicBranch struct {
	Commit struct {
		SHA gate.SHA `json:"sha"`
	} `json:"commit"`
	Protected  bool `json:"protected"`
	Protection struct {
		Enabled  bool `json:"enabled"`
		Required *struct {
			Level    string   `json:"enforcement_level"`
			Contexts []string `json:"contexts"`
			Checks   []struct {
				Context string `json:"context"`
				App     int64  `json:"app_id"`
			} `json:"checks"`
		} `json:"required_status_checks"`
	} `json:"protection"`
}

// Protection reads the rulesets and the classic protection of a repository's default branch.
func (c *Client) Protection(ctx context.Context, repo fact.Repo) (Protection, error) {
	return c.protectionOf(ctx, repo, repo.DefaultBranch)
}

// requiresCheck uses REST, since what GraphQL shows of a branch's rules depends on who is looking.
func (r *read) requiresCheck(ctx context.Context, branch string) (bool, error) {
	protection, err := r.protectionOf(ctx, r.repo, branch)
	return slices.ContainsFunc(protection.Checks, func(check RequiredCheck) bool { return check.Name == r.host.options.CheckName }), err
}

func (c *Client) protectionOf(ctx context.Context, repo fact.Repo, branchName string) (Protection, error) {
	var found Protection
	var rules []branchRule
	var branch classicBranch
	name := url.PathEscape(branchName)
	group, ctx := safe.NewGroup(ctx)
	group.Go(func() (err error) {
		rules, err = listPages(ctx, c, repoPath(repo, "/rules/branches/"+name+"?"), func(page *[]branchRule) []branchRule { return *page })
		if status := statusOf(err); status == http.StatusForbidden || status == http.StatusNotFound {
			found.Unavailable, err = true, nil
		}
		return err
	})
	group.Go(func() error {
		// A repository without commits has no branch yet, though rulesets already name it.
		if _, err := rest(ctx, c, repoPath(repo, "/branches/"+name), &branch); !errors.Is(err, ErrNotFound) {
			return err
		}
		return nil
	})
	if err := group.Wait(); err != nil {
		return Protection{}, fmt.Errorf("reading the rules of %s: %w", branchName, err)
	}

	for _, rule := range rules {
		if rule.Type != "required_status_checks" {
			continue
		}
		for _, check := range rule.Parameters.Checks {
			found.Checks = append(found.Checks, RequiredCheck{check.Context, check.App})
		}
	}
	classic := branch.Protection.Required
	if classic != nil && classic.Level != "off" {
		for _, check := range classic.Checks {
			// Classic protection writes "any App" as null or as -1.
			found.Checks = append(found.Checks, RequiredCheck{check.Context, max(check.App, 0)})
		}
		for _, context := range classic.Contexts {
			found.Checks = append(found.Checks, RequiredCheck{Name: context})
		}
	}
	// "protected" is true for rulesets too, so only what they do not account for is hidden.
	nothingShown := !branch.Protection.Enabled && len(rules) == 0 && len(found.Checks) == 0
	unaccounted := classic == nil || nothingShown
	found.Hidden, found.Tip = branch.Protected && unaccounted, branch.Commit.SHA
	return found, nil
}

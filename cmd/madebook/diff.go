package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/classify"
	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/testdiff"
)

type diffCommand struct {
	Base  string `arg:"" optional:"" help:"The branch or commit that the change started from. The default is the default branch."`
	Head  string `arg:"" optional:"" help:"The branch or commit with the change. The default is the working tree, new files included."`
	Agent bool   `help:"Apply the policies for coding agents, whoever wrote the commits."`
	JSON  bool   `help:"Print the result as JSON."`
}

type diffResult struct {
	Base string `json:"base"`
	// Head is empty for the working tree.
	Head     string           `json:"head,omitempty"`
	Findings []gate.Weakening `json:"findings"`
	// Omitted counts the findings past the length of the list.
	Omitted      int               `json:"omitted,omitempty"`
	Requirements []diffRequirement `json:"requirements"`
	Blockers     []string          `json:"blockers"`
}

type diffRequirement struct {
	Need    gate.Need `json:"need"`
	Kind    gate.Kind `json:"kind,omitempty"`
	Name    string    `json:"name"`
	Origins []string  `json:"origins"`
	Preview bool      `json:"preview,omitempty"`
}

func (c *diffCommand) Run(ctx context.Context, term *terminal) error {
	local, err := findLocalChange(ctx, c.Base, c.Head)
	if err != nil {
		return err
	}
	files, lines, err := local.files(ctx)
	if err != nil {
		return err
	}
	change := &gate.Change{
		Repository: repositoryOf(ctx, "origin"), Base: local.baseBranch, Head: local.headBranch,
		Files: gate.NewFiles(pathsOf(files)), ChangedLines: lines, Commits: local.commits(ctx),
		Tests: testdiff.Compare(files), Roster: gate.NewRoster(nil),
	}
	verdict, err := c.applyPolicy(local.root, change)
	if err != nil {
		return err
	}
	if c.JSON {
		err = printJSON(term, newDiffResult(local, &verdict))
	} else {
		err = report.LocalChange(term.out, local.describe(len(files)), &verdict, wantsColour(term.out))
	}
	if err != nil {
		return err
	}
	return holdsIf(change.Tests.Count() == 0)
}

func pathsOf(files []testdiff.File) []string {
	var paths []string
	for _, file := range files {
		paths = append(paths, file.Before.Path, file.After.Path)
	}
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" })
}

// applyPolicy shows a policy with mistakes as the blocker that it would be, since the findings do not depend on it.
func (c *diffCommand) applyPolicy(root string, change *gate.Change) (gate.Verdict, error) {
	var policy localPolicy
	if found := existingFiles(root, config.RepositoryPaths); len(found) > 0 {
		var err error
		if policy, err = readPolicy(found[0], gate.Repository, nil); err != nil {
			return gate.Verdict{}, err
		}
	}
	if len(policy.problems) > 0 {
		invalid := gate.Blocker{Type: gate.InvalidPolicy, Reason: gate.Because(gate.ChangeBreaksPolicy), Problems: policy.problems}
		return gate.Verdict{Tests: change.Tests, Blockers: []gate.Blocker{invalid}}, nil
	}
	subject := &gate.Case{Rules: config.Layer(nil, policy.parsed, change.Repository), Change: change}
	change.Agent = c.Agent || slices.ContainsFunc(change.Commits, func(commit gate.Commit) bool {
		return slices.ContainsFunc(append(commit.CoAuthors, commit.Author, commit.Committer), func(who gate.Identity) bool {
			return classify.IsAgentIdentity(who, subject.Rules)
		})
	})
	if found := existingFiles(root, gate.CodeOwnersPaths()); len(found) > 0 {
		text, err := os.ReadFile(filepath.Clean(found[0]))
		if err != nil {
			return gate.Verdict{}, fmt.Errorf("reading the code owners: %w", err)
		}
		subject.CodeOwners = gate.ParseCodeOwners(text)
	}
	return gate.Evaluate(subject), nil
}

func newDiffResult(local *localChange, verdict *gate.Verdict) diffResult {
	result := diffResult{
		Base: local.base, Head: local.head,
		Findings: []gate.Weakening{}, Requirements: []diffRequirement{}, Blockers: []string{},
	}
	if tests := report.Freeze(verdict).Tests; tests != nil {
		result.Findings, result.Omitted = append(result.Findings, tests.Weakenings...), tests.Omitted
	}
	for _, each := range verdict.Requirements {
		result.Requirements = append(result.Requirements, diffRequirement{
			Need: each.Need, Kind: each.Kind, Name: each.Phrase(), Origins: report.SayEach(each.Origins), Preview: each.Preview,
		})
	}
	for _, blocker := range verdict.Blockers {
		result.Blockers = append(result.Blockers, report.Say(blocker.Reason))
		for _, problem := range blocker.Problems {
			result.Blockers = append(result.Blockers, report.Problem(problem))
		}
	}
	return result
}

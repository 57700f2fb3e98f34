package impact

import (
	"context"
	"slices"
	"strings"

	"github.com/rs/zerolog"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/gate"
)

// tryPatterns tries those of the repository's file on its files, which GitHub lists once for each head. The
// organisation's are left for the files that pull requests changed: listing every repository would cost a call for each.
func (s *Service) tryPatterns(ctx context.Context, home store.RepoState, proposed proposal, impact *fact.Impact) {
	if impact.Organisation {
		known := writtenPatterns(proposed.Policy.Organisation.Valid(), nil, home)
		added := writtenPatterns(proposed.draft(config.OrganisationPaths), nil, home)
		impact.Untried = slices.DeleteFunc(added, func(pattern string) bool { return slices.Contains(known, pattern) })
	}
	own := writtenPatterns(nil, proposed.draft(config.RepositoryPaths), home)
	if len(own) == 0 {
		return
	}
	if before := proposed.Impact; before != nil && before.FilesListed {
		impact.Unmatched, impact.FilesListed = before.Unmatched, true
		return
	}
	tree, err := s.loader.Client(home).Tree(ctx, home.Repo, proposed.SHA)
	if err != nil {
		zerolog.Ctx(ctx).Warn().Err(err).Msg("a policy's patterns could not be tried on the repository's files")
	}
	_, unmatched := splitByMatch(own, gate.NewFiles(tree.Files, tree.Submodules...))
	if impact.FilesListed = err == nil && !tree.Truncated; impact.FilesListed {
		impact.Unmatched = unmatched
	} else {
		impact.Untried = append(impact.Untried, unmatched...)
	}
}

// draft is a layer's file as the change leaves it; nil if it does not edit that layer, or deletes the file.
func (p proposal) draft(layer []string) *config.File {
	for _, file := range p.Drafts {
		if p.edits(layer) && slices.Contains(layer, file.Path) {
			return file.Parsed
		}
	}
	return nil
}

// writtenPatterns lists the path patterns of a file, without those that Madebook supplies.
func writtenPatterns(organisation, repository *config.File, repo store.RepoState) []string {
	supplied := patternsOf(config.Layer(nil, nil, repo.FullName()))
	all := patternsOf(config.Layer(organisation, repository, repo.FullName()))
	return slices.DeleteFunc(all, func(pattern string) bool { return slices.Contains(supplied, pattern) })
}

func patternsOf(rules *gate.Rules) []string {
	sets, conditions := slices.Clone(rules.Guarded), slices.Concat(rules.Risk.Human, rules.Risk.Security)
	for _, policy := range rules.Policies {
		conditions = append(conditions, slices.Concat(policy.When, policy.Unless)...)
	}
	for _, condition := range conditions {
		sets = append(sets, condition.PathSets()...)
	}
	var patterns []string
	for _, set := range sets {
		patterns = append(patterns, set.Patterns()...)
	}
	slices.Sort(patterns)
	return slices.Compact(patterns)
}

// splitByMatch tries each pattern by itself. One that excludes is tried for whether it has anything to exclude.
func splitByMatch(patterns []string, files *gate.Files) (matched, unmatched []string) {
	for _, pattern := range patterns {
		if set, err := gate.NewPathSet([]string{strings.TrimPrefix(pattern, "!")}); err != nil || set.Any(files) {
			matched = append(matched, pattern)
		} else {
			unmatched = append(unmatched, pattern)
		}
	}
	return matched, unmatched
}

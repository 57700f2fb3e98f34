package loader

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/config"
)

// Policy is a repository's effective policy as last read; nil if it has not been.
func (l *Loader) Policy(ctx context.Context, repo store.RepoState) (*decide.Policy, error) {
	organisation, own := repo.Policies.Organisation, repo.Policies.Repository
	if organisation.ReadAt.IsZero() || own.ReadAt.IsZero() {
		return nil, nil //nolint:nilnil // an unread policy makes a decision that is not loaded, not an error
	}
	key := fmt.Sprint(repo.FullName(), organisation.Files, organisation.OutOfSight, first(organisation.Earlier),
		own.Files, first(own.Earlier))
	policy, err := cached(l.policies, key, func() (*decide.Policy, error) {
		floor, err := l.policySource(ctx, organisation, config.OrganisationPaths)
		if err != nil {
			return nil, err
		}
		if organisation.OutOfSight {
			floor.OutOfSight = l.host.PolicyRepository(repo.Owner)
		}
		file, err := l.policySource(ctx, own, config.RepositoryPaths)
		if err != nil {
			return nil, err
		}
		return decide.NewPolicy(repo.Repo, floor, file, l.host.HoldsOrganisationPolicy(repo.Repo)), nil
	})
	if errors.Is(err, errNoBlob) {
		err = nil
	}
	return policy, err
}

func first(files []fact.File) []fact.File { return files[:min(len(files), 1)] }

func (l *Loader) policySource(ctx context.Context, stored fact.PolicySource, paths []string) (source decide.Source, err error) {
	if l.Draft != nil && slices.Contains(paths, l.Draft.Path) {
		return decide.Source{Files: []*decide.PolicyFile{l.Draft}}, nil
	}
	if source.Files, err = l.policyFiles.all(ctx, l, stored.Files); err != nil || len(source.Problems()) == 0 {
		return source, err
	}
	for _, earlier := range stored.Earlier {
		files, err := l.policyFiles.all(ctx, l, []fact.File{earlier})
		if errors.Is(err, errNoBlob) {
			break
		} else if err != nil {
			return source, err
		}
		if source.LastValid = files[0].Parsed; source.LastValid != nil {
			break
		}
	}
	return source, nil
}

package gate

import "slices"

// CodeOwnersPaths are the places where GitHub looks for CODEOWNERS, in its order.
func CodeOwnersPaths() []string {
	return []string{".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"}
}

func repairsCodeOwners(change *Change) bool {
	return !change.FilesCapped && !slices.ContainsFunc(change.Files.Paths(),
		func(path string) bool { return !slices.Contains(CodeOwnersPaths(), path) })
}

// ownerReviews is one requirement for each set of owners of the changed files. Where CODEOWNERS
// gives nobody who could approve a file, any independent review stands in, so that none goes unreviewed.
func (c *Case) ownerReviews() []Requirement {
	anyReview := func(why *Reason, paths []string) Requirement {
		return Requirement{Need: NeedCodeOwners, Kind: HumanReview, Paths: paths, Note: Explanation{why}}
	}
	owners, change := c.CodeOwners, c.Change
	if owners == nil || owners.Problem() != nil {
		return []Requirement{anyReview(Because(AnyReviewerStandsIn), nil)}
	}
	groups := owners.Groups(change.Files)
	if change.FilesCapped {
		for _, set := range owners.AllOwners() {
			groups = append(groups, OwnedFiles{Owners: set})
		}
	}
	var reviews []Requirement
	owned := 0
	for _, group := range groups {
		owned += len(group.Paths)
		if c.OwnersAbsent != nil && c.OwnersAbsent(group.Owners) {
			reviews = append(reviews, anyReview(&Reason{Code: NoOwnerCanApprove, People: group.Owners}, group.Paths))
		} else {
			reviews = append(reviews, Requirement{Need: NeedCodeOwners, Kind: HumanReview, From: group.Owners,
				Paths: group.Paths})
		}
	}
	// Nobody can tell which files a malformed line was meant for.
	someUnowned := owned < len(change.Files.Paths()) || change.FilesCapped
	if someUnowned && len(owners.Flaws()) > 0 {
		reviews = append(reviews, anyReview(Because(OwnerMayBeMissing), nil))
	}
	return reviews
}

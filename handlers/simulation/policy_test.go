package simulation

import (
	"slices"

	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/config"
)

// heldTitle is the title that blocks a pull request.
const heldTitle = "Do not merge"

// policy is the organisation's and the repository's policy files, by the parts that they have.
type policy struct {
	floor floor
	// core asks for a review by the team, and owners for one by the code owner, of a pull request into the default branch.
	core, owners bool
	// integration asks for the tests that only a commit status reports, and listed makes their issuer CI.
	integration, listed bool
	// narrowed asks a merge group for unit tests alone.
	narrowed bool
	broken   bool
}

// floor is whether the organisation asks for a review by the team, of every pull request.
type floor bool

func lineIf(present bool, line string) string {
	if !present {
		return ""
	}
	return line + "\n"
}

func (f floor) file() string {
	return "repositories_may_set: [checks, merge_queue, override]\n" +
		lineIf(bool(f), `policies: [{name: Floor, require_human_review: {from: ["@acme/core"]}}]`)
}

func (p policy) file() string {
	return `override: {by: ["@acme/core"]}
policies:
  - {name: Every change, require_unit_test: true, require_human_review: true}
  - {name: Freeze, when: [{labels: [freeze]}, {title: ` + heldTitle + `}], block: It is frozen.}
` +
		lineIf(p.core, `  - {name: Core, when: {base: [main]}, require_human_review: {from: ["@acme/core"]}}`) +
		lineIf(p.owners, `  - {name: Owners, when: {base: [main]}, require_codeowners_review: true}`) +
		lineIf(p.integration, `  - {name: Whole system, require_integration_test: true}`) +
		lineIf(p.listed, `checks: {issuers: [issuer]}`) +
		lineIf(p.narrowed, `merge_queue: {require: [unit_test]}`) +
		lineIf(p.broken, `no_such_key: true`)
}

func (h *history) changePolicy() {
	h.policy = policy{
		floor: h.policy.floor, core: h.chance(0.3), owners: h.chance(0.4),
		integration: h.chance(0.6), listed: h.chance(0.85), narrowed: h.chance(0.3), broken: h.chance(0.05),
	}
	h.repo.Commit(sandbox.Files{config.RepositoryPaths[0]: h.policy.file()})
	h.note("the policy is %+v", h.policy)
}

func (h *history) changeFloor() {
	h.policy.floor = !h.policy.floor && floor(h.chance(0.7))
	h.floorRepo.Commit(sandbox.Files{config.OrganisationPaths[0]: h.policy.floor.file()})
	h.note("the organisation asks for the team: %t", h.policy.floor)
}

func (h *history) changeOwner() {
	h.owner = h.reviewers[(slices.Index(h.reviewers, h.owner)+1)%len(h.reviewers)]
	h.repo.Commit(sandbox.Files{"CODEOWNERS": "* @" + h.owner.Login + "\n"})
	h.note("%s owns the code", h.owner.Login)
}

func (h *history) administer() {
	switch person, roll := pick(h, h.reviewers...), h.random.IntN(8); {
	case roll < 2 || h.policy.broken:
		h.changePolicy()
	case roll == 2:
		h.changeFloor()
	case roll == 3:
		h.changeOwner()
	case roll < 6:
		level := pick(h, sandbox.NoAccess, sandbox.Read, sandbox.Write)
		if !h.now().writers[person] {
			level = sandbox.Write
		}
		h.repo.Grant(level, person)
		h.note("%s gets %s access", person.Login, level)
	case h.team.Has(person):
		h.team.Remove(person)
		h.note("%s leaves the team", person.Login)
	default:
		h.team.Add(person)
		h.note("%s joins the team", person.Login)
	}
}

package admin

import (
	"context"
	"slices"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/gate"
)

// examineCodeOwners reads the default branch's CODEOWNERS, if a policy needs it.
func examineCodeOwners(ctx context.Context, client *githost.Client, repo fact.Repo, rules *gate.Rules) []Finding {
	const topic = "code owners"
	needsOwners := func(policy gate.Policy) bool {
		return policy.Has(gate.NeedCodeOwners) && policy.CanFireIn(repo.FullName())
	}
	if !slices.ContainsFunc(rules.Policies, needsOwners) {
		return nil
	}
	policies, err := client.Policies(ctx, repo)
	if err != nil {
		return []Finding{unread(topic, err)}
	}
	const meanwhile = "Until then, any independent review stands in for files without an owner."
	if policies.Repository.CodeOwners == "" {
		return []Finding{{Warning, topic, "The default branch has no CODEOWNERS file.", "Add .github/CODEOWNERS. " + meanwhile}}
	}
	text, err := client.Blob(ctx, repo, fact.File{Path: "CODEOWNERS", Blob: policies.Repository.CodeOwners})
	if err != nil {
		return []Finding{unread(topic, err)}
	}
	owners := gate.ParseCodeOwners(text)
	switch {
	case owners.Problem() != nil:
		return []Finding{{Problem, topic, report.Say(owners.Problem()), "Repair it in a pull request that changes only that file."}}
	case len(owners.Flaws()) > 0:
		return []Finding{{Warning, topic, report.Paragraph(owners.Flaws()), "Repair the file. " + meanwhile}}
	default:
		return []Finding{{Healthy, topic, "Every line of CODEOWNERS is well formed.", ""}}
	}
}

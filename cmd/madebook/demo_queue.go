package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/handlers/wire"
)

const demoSitePolicy = `policies:
  - name: Every change
    require_unit_test: true
    require_lint: true
  - name: What customers see
    when: {paths: ["pages/"]}
    require_browser: true
    require_human_review: true
risk:
  security_review: [{paths: ["auth/"]}]
agents: [demo-agent]
`

// demoMission is a pull request that the queue is filled with.
type demoMission struct {
	repo                      *sandbox.Repo
	author, approver          *sandbox.Account
	title, branch, body, file string
	// claimed is how many unit tests the agent reports as passed, if any.
	claimed int
	jobs    sandbox.Jobs
	want    sandbox.Conclusion
	merges  bool
}

func (d *demo) fillQueue(ctx context.Context) error {
	site, notes := d.acmeRepo("storefront", demoSitePolicy), d.solo.Repo("field-notes")
	d.solo.Install()
	const pass = sandbox.Success
	for _, each := range []demoMission{
		{
			repo: d.shop, author: d.payments, title: "Send receipts in the customer's language",
			branch: "localise-receipts", file: "mail/receipt.go",
			approver: d.maintainer, jobs: sandbox.Jobs{unitJob: pass}, want: pass, merges: true,
		},
		{
			repo: site, author: d.frontend, title: "Show delivery dates in the basket", branch: "delivery-dates", file: "pages/basket.tsx",
			approver: d.maintainer, jobs: sandbox.Jobs{unitJob: pass, "eslint": pass, "playwright": pass}, want: pass,
		},
		{
			repo: site, author: d.frontend, title: "Rotate the session key on sign-in",
			branch: "rotate-session-key", file: "auth/session.ts",
			approver: d.payments, jobs: sandbox.Jobs{unitJob: pass, "eslint": pass, "CodeQL": pass}, want: sandbox.ActionRequired,
		},
		{
			repo: d.shop, author: d.agent, title: "Cache stock levels for a minute", branch: "cache-stock", file: "stock/cache.go",
			claimed: 57, jobs: sandbox.Jobs{unitJob: sandbox.Failure}, want: sandbox.Failure,
		},
		{
			repo: site, author: d.agent, title: "Fix the search box on small screens", branch: "search-box", file: "deploy/cdn.tf",
			body: "```madebook\nproof: [browser]\nscope: [\"pages/search/\"]\n```",
			jobs: sandbox.Jobs{unitJob: pass, "eslint": pass, "playwright": pass}, want: sandbox.Failure,
		},
		{
			repo: d.shop, author: d.agent, title: "Retry address lookups", branch: "retry-lookups", file: "address/lookup.go",
			claimed: 31, want: sandbox.InProgress,
		},
		{
			repo: notes, author: d.solo, title: "Export notes as Markdown", branch: "export-markdown", file: "export.py",
			jobs: sandbox.Jobs{"pytest": pass}, want: sandbox.ActionRequired,
		},
	} {
		if err := d.play(ctx, &each); err != nil {
			return err
		}
	}
	return nil
}

func (d *demo) play(ctx context.Context, m *demoMission) error {
	pull := m.repo.Open(sandbox.Proposal{
		Author: m.author, Title: m.title, Branch: m.branch, Body: m.body, Files: sandbox.Files{m.file: m.title + "\n"},
	})
	if m.claimed > 0 {
		route := fmt.Sprintf("/repos/%s/pulls/%d/mission", m.repo.FullName(), pull.Number)
		mission, err := asAgent[wire.Mission](ctx, d, http.MethodGet, route, nil)
		if err != nil {
			return err
		}
		route = "/missions/" + string(mission.ID) + "/evidence"
		if _, err := asAgent[wire.Evidence](ctx, d, http.MethodPost, route, passed(m.claimed)); err != nil {
			return err
		}
	}
	if m.jobs != nil {
		pull.Head().Run("CI", m.jobs)
	}
	if m.approver != nil {
		pull.Approve(m.approver)
	}
	_, err := awaitCheck(ctx, pull, m.want, "")
	if err == nil && m.merges {
		pull.Merge(m.approver)
	}
	return err
}

func (d *demo) showQueue(ctx context.Context) error {
	d.heading("4. With more work under way, this is acme's attention queue")
	if err := d.awaitIdle(ctx); err != nil {
		return err
	}
	queue, err := asAgent[wire.List[wire.AttentionItem]](ctx, d, http.MethodGet, "/attention", nil)
	if err != nil {
		return err
	}
	for _, item := range queue.Items {
		d.say("%-9s  %s#%d  %s\n           %s", item.Disposition, item.Repository, item.PullRequest, item.Title, item.Body)
	}
	return nil
}

// idle returns an error while the server has work left.
func (d *demo) idle(ctx context.Context) error {
	backlog, err := d.facts.Backlog(ctx)
	if err == nil && backlog.Rows > 0 {
		return errors.New("the server never caught up with the demo's pull requests")
	}
	return err
}

package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/madebook/madebook/app"
	"github.com/madebook/madebook/app/admin"
	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/handlers/wire"
)

const demoPolicy = `policies:
  - name: Every change
    require_unit_test: true
  - name: Payments and billing
    when: {paths: ["payments/"]}
    require_integration_test: true
    require_human_review: {from: ["@acme/payments"]}
agents: [demo-agent]
`

const (
	demoPatience = time.Minute
	demoPoll     = 20 * time.Millisecond
	// The names of the jobs in every repository's CI.
	unitJob, integrationJob = "unit tests", "integration tests"
)

// demo acts on the stand-in for GitHub, and tells what the real server makes of it.
type demo struct {
	out      io.Writer
	github   *sandbox.GitHub
	madebook *app.App
	facts    *store.Store
	clock    *sandbox.Clock
	token    string
	// serving is set where the pages will be shown after the story.
	serving bool
	// unheard is the error that ended the output.
	unheard error

	acme                                        *sandbox.Account
	shop, checkout, warehouse                   *sandbox.Repo
	agent, maintainer, payments, frontend, solo *sandbox.Account
}

func (d *demo) say(format string, args ...any) {
	if d.unheard == nil {
		_, d.unheard = fmt.Fprintf(d.out, format+"\n", args...)
	}
}

func (d *demo) heading(title string) { d.say("\n%s\n%s", title, strings.Repeat("-", len(title))) }

// answer is a line of what Madebook said.
func (d *demo) answer(label, text string) { d.say("    %-19s %s", label+":", text) }

func (d *demo) tell(ctx context.Context) error {
	d.say("This is the real Madebook server, talking to a stand-in for GitHub.\n" +
		"Everyone in it is fictional, and nothing leaves this machine.")
	acts := []func(context.Context) error{
		d.setScene, d.playHistory, d.agentReports, d.pullRequestIsGated, d.agentDeletesATest, d.fillQueue, d.showQueue,
	}
	for _, act := range acts {
		if err := cmp.Or(act(ctx), d.unheard); err != nil {
			return err
		}
	}
	return nil
}

func (d *demo) setScene(ctx context.Context) (err error) {
	d.maintainer = d.github.Person("demo-maintainer").Describe("Admin of acme's repositories. Start here.")
	d.payments = d.github.Person("demo-payments").Describe("In @acme/payments, so can attest the refund change.")
	d.frontend = d.github.Person("demo-frontend").Describe("Has write access, but is not in @acme/payments.")
	d.solo = d.github.Person("demo-solo").Describe("Works alone on a repository of their own, so may self-sign.")
	reader := d.github.Person("demo-reader").Describe("Can read acme/shop, and change nothing.")
	d.agent, d.acme = d.github.Bot("demo-agent"), d.github.Organisation("acme")
	d.acme.Team("payments", d.payments)
	d.acme.Team("oncall", d.maintainer)
	d.acme.Repo(".github").Commit(sandbox.Files{config.OrganisationPaths[0]: "override: {by: [\"@acme/oncall\"]}\n"})
	d.shop = d.acmeRepo("shop", demoPolicy)
	d.shop.Grant(sandbox.Read, reader)
	d.checkout = d.acmeRepo("checkout", "policies: [{name: Every change, require_unit_test: true}]\n")
	d.checkout.Commit(sandbox.Files{couponTestFile: couponTests + expiryTest})
	d.warehouse = d.acmeRepo("warehouse", demoWarehousePolicy)
	d.warehouse.Commit(demoWarehouseTests())
	// What comes before the installation is on no record.
	d.clock.Advance(time.Minute)
	d.acme.Install()

	d.heading("The policy of acme/shop, in " + config.RepositoryPaths[0])
	d.say("  %s", strings.ReplaceAll(strings.TrimSpace(demoPolicy), "\n", "\n  "))
	_, d.token, err = d.madebook.Tokens.Create(ctx, admin.TokenRequest{Name: "demo-agent", Scope: "acme", CreatedBy: d.maintainer.Login})
	return err
}

func (d *demo) acmeRepo(name, policy string) *sandbox.Repo {
	repo := d.acme.Repo(name)
	repo.Grant(sandbox.Admin, d.maintainer)
	repo.Grant(sandbox.Write, d.payments, d.frontend)
	repo.Commit(sandbox.Files{config.RepositoryPaths[0]: policy})
	repo.Protect(sandbox.DefaultBranch, sandbox.RequiredCheck{Name: sandbox.CheckName, AppID: d.madebook.Settings.AppID})
	return repo
}

// asAgent calls the REST API with the agent's token.
func asAgent[Out any](ctx context.Context, d *demo, method, path string, body any) (Out, error) {
	return callAPI[Out](ctx, d.madebook.Settings.PublicURL, d.token, method, path, body)
}

// await asks until it gets no error, and after too long returns the last.
func await[T any](ctx context.Context, ask func() (T, error)) (T, error) {
	for deadline := time.Now().Add(demoPatience); ; {
		answer, err := ask()
		if err == nil || time.Now().After(deadline) {
			return answer, err
		}
		select {
		case <-ctx.Done():
			return answer, ctx.Err()
		case <-time.After(demoPoll):
		}
	}
}

// awaitCheck waits until the published check has a conclusion, and mentions something.
func awaitCheck(ctx context.Context, pull *sandbox.Pull, want sandbox.Conclusion, mention string) (sandbox.CheckRun, error) {
	return await(ctx, func() (sandbox.CheckRun, error) {
		run := pull.Check()
		if run.Conclusion != want || !strings.Contains(run.Summary, mention) {
			return run, fmt.Errorf("the check on pull request %d should have become %s, but says %q", pull.Number, want, run.Title)
		}
		return run, nil
	})
}

const refundBranch, refundTitle = "round-refunds", "Round refunds to the nearest cent"

// claim is a report that names its own source, which the API has no field for.
type claim struct {
	wire.Report
	Source gate.Source `json:"source"`
}

func passed(tests int) wire.Report {
	counts := wire.Tally{Passed: &tests, Failed: new(0), Total: &tests}
	return wire.Report{Kind: gate.UnitTest, Label: "go test ./...", Status: gate.Passed, Counts: counts}
}

func (d *demo) agentReports(ctx context.Context) error {
	d.heading("1. An agent changes payments/refund.go")
	d.shop.Push(refundBranch, d.agent, sandbox.Files{"payments/refund.go": "package payments\n"})
	// The server may still be finding out about the installation.
	mission, err := await(ctx, func() (wire.Mission, error) {
		start := wire.Start{Repository: d.shop.FullName(), Branch: refundBranch, Title: refundTitle}
		return asAgent[wire.Mission](ctx, d, http.MethodPost, "/missions", start)
	})
	if err != nil {
		return err
	}
	path := "/missions/" + string(mission.ID)

	d.say("It tells the API that 42 unit tests passed, and claims the source %q.", gate.Observed)
	record, err := asAgent[wire.Evidence](ctx, d, http.MethodPost, path+"/evidence", claim{passed(42), gate.Observed})
	if err != nil {
		return err
	}
	d.answer("stored as", fmt.Sprintf("%q: %s", record.Source, record.Source.Phrase()))

	d.say("It says that the implementation is complete.")
	readiness, err := asAgent[wire.Readiness](ctx, d, http.MethodPost, path+"/implementation-complete", nil)
	if err != nil {
		return err
	}
	for _, requirement := range readiness.RestingOnYourOwnWord {
		d.answer("only its own word", requirement.Name)
	}
	for _, requirement := range readiness.StillRequired {
		d.answer("still required", requirement.Name)
	}
	d.answer("next step", readiness.NextStep)
	return nil
}

func (d *demo) pullRequestIsGated(ctx context.Context) error {
	d.heading("2. Its pull request meets the " + sandbox.CheckName + " check")
	pull := d.shop.Open(sandbox.Proposal{Author: d.agent, Branch: refundBranch, Title: refundTitle})
	var ci *sandbox.Workflow
	for _, scene := range []struct {
		line    string
		act     func()
		want    sandbox.Conclusion
		mention string
	}{
		{"CI starts.", func() { ci = pull.Head().Start("CI", unitJob, integrationJob) }, sandbox.InProgress, ""},
		{"The integration tests fail.", func() {
			ci.FinishTitled(unitJob, sandbox.Success, "42 tests run, 42 passed, 0 skipped, 0 failed.")
			ci.Finish(integrationJob, sandbox.Failure)
		}, sandbox.Failure, ""},
		{"The re-run passes.", func() {
			ci.Rerun(integrationJob)
			ci.Finish(integrationJob, sandbox.Success)
		}, sandbox.ActionRequired, ""},
		{d.frontend.Login + " approves, but is not in @acme/payments.", func() { pull.Approve(d.frontend) }, sandbox.ActionRequired, d.frontend.Login},
		{d.payments.Login + ", who is, approves.", func() { pull.Approve(d.payments) }, sandbox.Success, ""},
		{"The agent pushes again. CI passes, but nobody has approved this commit.", func() {
			pull.Push(d.agent, sandbox.Files{"payments/refund.go": "package payments // rounded\n"}).
				Run("CI", sandbox.Jobs{unitJob: sandbox.Success, integrationJob: sandbox.Success})
		}, sandbox.ActionRequired, ""},
	} {
		d.say("%s", scene.line)
		scene.act()
		run, err := awaitCheck(ctx, pull, scene.want, scene.mention)
		if err != nil {
			return err
		}
		d.answer(strings.ReplaceAll(string(run.Conclusion), "_", " "), run.Title)
	}
	return nil
}

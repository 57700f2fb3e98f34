package main

import (
	"errors"
	"net/http"
	"path/filepath"
	"testing"
	"time"

	"github.com/madebook/madebook/app/admin"
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/handlers/servertest"
)

// serverBeside starts a server, and gives commands its database and nothing else of its settings.
func serverBeside(t *testing.T, options ...servertest.Option) *servertest.Server {
	t.Helper()
	return servertest.Start(t, append(options, func(_ *servertest.World, settings *config.Server) {
		t.Setenv("MADEBOOK_DATABASE_URL", settings.DatabaseURL)
		t.Setenv("MADEBOOK_DATA_DIR", settings.DataDir)
	})...)
}

func TestSyncReturnsOnceWhatWebhooksMissedIsRepaired(t *testing.T) {
	server := serverBeside(t)
	pull, approval := server.Green()
	server.GitHub.RouteAll(sandbox.Drop)
	approval.Dismiss()
	expectOutput(t, "sync", exitHolds, "Swept 1 installation with 1 repository and 1 open pull request.")
	if got := pull.Check().Conclusion; got != sandbox.ActionRequired {
		t.Errorf("after sync the check is %s", got)
	}
	expectOutput(t, "sync --json", exitHolds, `"finished": true`)

	mend := server.GitHub.Inject(sandbox.Fault{Status: http.StatusBadGateway, Match: sandbox.Call.IsQuery})
	expectOutput(t, "sync", exitDoesNotHold, "The sweep failed for acme.")
	mend()
	server.Stop()
	expectOutput(t, "sync --timeout 200ms", exitCouldNotTell, "no server took the sweep")
}

func TestPlanGoesByTheServersDefaultAndWarnsBeforeDeleting(t *testing.T) {
	server := serverBeside(t, func(world *servertest.World, settings *config.Server) {
		settings.Plan = config.Pro
		world.Clock.Advance(-30 * 24 * time.Hour)
	})
	server.Green()
	t.Setenv("MADEBOOK_PLAN", "free")
	expectOutput(t, "plan", exitHolds, "acme pro: 180 days, by default", "The server's default is pro: 180 days.")
	expectOutput(t, "plan ACME Business", exitHolds, "acme business: 1095 days")
	expectOutput(t, "plan acme free", exitCouldNotTell, "1 mission older than 14 days", "--force")
	expectOutput(t, "plan acme --json", exitHolds, `"plan": "business"`, `"retention_days": 1095`)
	expectOutput(t, "plan acme free --force", exitHolds, "free: 14 days")

	server.Installation.Uninstall()
	server.Org.Install()
	server.Settle()
	expectOutput(t, "plan acme --json", exitHolds, `"plan": "free"`, `"installed": true`)
	expectOutput(t, "plan acme default", exitHolds, "pro: 180 days, by default")
	expectOutput(t, "plan acme gold", exitCouldNotTell, "free, pro, business or default")
	expectOutput(t, "plan nobody pro", exitCouldNotTell, "no installation")
}

func TestAfterRestoreEndsWhatMayHaveBeenTakenBack(t *testing.T) {
	server := serverBeside(t)
	attested := func() *sandbox.Pull {
		pull := server.Open(nil)
		pull.Head().Run("CI", sandbox.Jobs{"unit tests": sandbox.Success})
		server.Await(pull, sandbox.ActionRequired).Press(server.Reviewer, string(report.AttestHuman))
		server.Await(pull, sandbox.Success)
		return pull
	}
	open, moved, merged := attested(), attested(), attested()
	signed := moved.Head()
	moved.Push(server.Author, sandbox.Files{"new.go": "new"})
	merged.Merge(server.Reviewer)
	approved, _ := server.Green()
	_, secret, err := server.App.Tokens.Create(t.Context(), admin.TokenRequest{Name: "robot", Scope: "acme"})
	if err = errors.Join(err, server.Store.SaveSignIn(t.Context(), "browser", time.Now().Add(time.Hour))); err != nil {
		t.Fatal(err)
	}

	server.Stop()
	expectOutput(t, "after-restore --keep-tokens", exitHolds, "Revoked 2 attestations and 0 tokens")
	expectOutput(t, "after-restore --json", exitHolds, `"attestations": 0`, `"tokens": 1`)
	server.Restart()
	moved.ForcePush(signed)
	for _, pull := range []*sandbox.Pull{open, moved} {
		server.Await(pull, sandbox.ActionRequired, "restored from a backup")
	}
	if _, err := server.App.Admin.Authenticate(t.Context(), secret); err == nil || server.Store.CheckSignIn(t.Context(), "browser") == nil {
		t.Errorf("the token (%v) or the sign-in still works", err)
	}
	open.Check().Press(server.Reviewer, string(report.AttestHuman))
	server.Await(open, sandbox.Success)
	server.Await(approved, sandbox.Success)
}

func TestCommandsDoNotMakeUpADatabase(t *testing.T) {
	t.Setenv("MADEBOOK_DATABASE_URL", "sqlite:"+filepath.Join(t.TempDir(), "mistyped.db"))
	for _, command := range []string{"export", "plan", "sync", "after-restore"} {
		expectOutput(t, command, exitCouldNotTell, "there is no database at")
	}
}

func TestVersionPrefersTheOneLinkedIn(t *testing.T) {
	expectOutput(t, "version", exitHolds, "madebook (devel) (go1.")
	version = "v1.2.3"
	t.Cleanup(func() { version = "" })
	expectOutput(t, "version --json", exitHolds, `"version": "v1.2.3"`)
}

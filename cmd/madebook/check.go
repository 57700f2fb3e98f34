package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/madebook/madebook/app/admin"
	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/dryrun"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/gate"
)

// mostReplayed keeps a replay within one hour's quota of a token.
const mostReplayed = 1000

// What a verdict from outside the server leaves out.
const (
	serverOnlyNote = "Not seen from here: agents' reports, contracts made through the API, explicit attestations, " +
		"overrides, and which commit an approval was first given on. Only the server has those."
	atMergeNote = "Checks and reviews are taken as they stood at the merge; " +
		"the policy, labels, teams and people's access as they are today."
)

type checkCommand struct {
	Target string     `arg:"" name:"pull-request" help:"OWNER/REPO#NUMBER or its address; with --last, OWNER/REPO or a whole OWNER. It is read with GITHUB_TOKEN or GH_TOKEN."`
	Policy string     `placeholder:"FILE" help:"A draft to try in place of the policy file, or - for standard input."`
	Layer  gate.Layer `enum:"auto,repository,organisation" default:"auto" help:"Whose policy the draft is: repository or organisation. With auto, its place and its keys decide, but for a whole OWNER it is the organisation's."`
	Last   *int       `placeholder:"N" help:"Replay the last N merged pull requests, and show which would have been held."`
	JSON   bool       `help:"Print the result as JSON."`

	config.GitHub `embed:""`
}

// checkContext is what a result says of the run that it came from.
type checkContext struct {
	// Repository is set for one repository, and Owner for a replay over all of an account's.
	Repository string   `json:"repository,omitempty"`
	Owner      string   `json:"owner,omitempty"`
	Policy     string   `json:"policy"`
	Notes      []string `json:"notes"`
}

func (c *checkCommand) Run(ctx context.Context, term *terminal) (err error) {
	asked, err := c.target()
	if err != nil {
		return err
	}
	options, err := c.options(term, asked)
	if err != nil {
		return err
	}
	tried, err := dryrun.Open(ctx, options)
	if errors.Is(err, githost.ErrRefused) {
		return fmt.Errorf("%w; check that GITHUB_TOKEN has not expired, and may read the repository", err)
	} else if err != nil {
		return err
	}
	defer func() { err = cmp.Or(tried.Close(), err) }()

	about := checkContext{
		Owner:  tried.Repos[0].Owner,
		Policy: "each repository's own, under the organisation's",
		Notes:  []string{serverOnlyNote},
	}
	if asked.name != "" {
		about.Owner, about.Repository, about.Policy = "", tried.Repos[0].FullName(), admin.PolicyInForce(tried.Policy)
	}
	if options.Draft != nil {
		about.Policy += ", with the draft " + c.Policy + " as " + options.Draft.Path
	}
	if c.Last != nil {
		return c.replay(ctx, term, tried, about)
	}
	result, err := tried.Pull(ctx, asked.number)
	if err != nil {
		return err
	}
	if err := c.print(term, about, result); err != nil {
		return err
	}
	return holdsIf(result.Passes)
}

// target is one pull request, or with --last a repository or an account.
func (c *checkCommand) target() (target, error) {
	if err := c.Resolve(); err != nil {
		return target{}, err
	}
	asked, err := parseTarget(c.Target, c.GitHub)
	onePull, replays := asked.number != 0, c.Last != nil
	inRange := replays && *c.Last >= 1 && *c.Last <= mostReplayed
	switch {
	case err != nil:
		return asked, err
	case onePull == replays:
		return asked, errors.New("give either OWNER/REPO#NUMBER for one pull request, or for a replay OWNER/REPO or OWNER with --last N")
	case replays && !inRange:
		return asked, fmt.Errorf("--last must be from 1 to %d", mostReplayed)
	default:
		return asked, nil
	}
}

func (c *checkCommand) options(term *terminal, asked target) (dryrun.Options, error) {
	token := strings.TrimSpace(cmp.Or(os.Getenv("GITHUB_TOKEN"), os.Getenv("GH_TOKEN")))
	if token == "" {
		return dryrun.Options{}, errors.New("GITHUB_TOKEN is not set: give a token that can read the repository, " +
			"as in GITHUB_TOKEN=$(gh auth token)")
	}
	if asked.name == "" && c.Layer == "auto" {
		c.Layer = gate.Organisation
	}
	draft, err := c.draft(term)
	return dryrun.Options{GitHub: c.GitHub, Owner: asked.owner, Name: asked.name, Token: token, Draft: draft}, err
}

// draft is nil where none is given.
func (c *checkCommand) draft(term *terminal) (*decide.PolicyFile, error) {
	if c.Policy == "" {
		return nil, nil //nolint:nilnil // no draft is no error
	}
	policy, err := readValidPolicy(c.Policy, c.Layer, term.in)
	if err != nil {
		return nil, err
	}
	paths := map[gate.Layer]string{gate.Repository: config.RepositoryPaths[0], gate.Organisation: config.OrganisationPaths[0]}
	return &decide.PolicyFile{Path: paths[policy.layer], Parsed: policy.parsed}, nil
}

func (c *checkCommand) print(term *terminal, about checkContext, result dryrun.Result) error {
	switch result.State {
	case fact.Merged:
		about.Notes = append(about.Notes, "It is merged. "+atMergeNote)
	case fact.Closed:
		about.Notes = append(about.Notes, "It is closed. This is the gate that it would have if reopened.")
	case fact.Open:
	}
	if c.JSON {
		return printJSON(term, struct {
			dryrun.Result
			Policy string   `json:"policy"`
			Notes  []string `json:"notes"`
		}{result, about.Policy, about.Notes})
	}
	subject := report.Subject{Repository: about.Repository, Number: result.Number, Commit: result.Commit, Preview: result.Preview}
	if err := report.Terminal(term.out, subject, result.Verdict, wantsColour(term.out)); err != nil {
		return err
	}
	_, err := io.WriteString(term.out, about.footer())
	return err
}

func (c checkContext) footer() string {
	return "\nPolicy: " + report.Plain(c.Policy) + ".\n" + strings.Join(c.Notes, "\n") + "\n"
}

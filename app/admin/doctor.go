package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/queue"
)

// examinedAtOnce is how many repositories a diagnosis reads side by side.
const examinedAtOnce = 4

// Health is how one finding stands.
type Health string

// The healths.
const (
	Healthy Health = "ok"
	// Warning may be meant, Problem needs mending, and Unknown could not be found out.
	Warning Health = "warning"
	Problem Health = "problem"
	Unknown Health = "unknown"
)

// Finding is one thing that a diagnosis looked at.
type Finding struct {
	Health  Health `json:"health"`
	Topic   string `json:"topic"`
	Message string `json:"message"`
	Remedy  string `json:"remedy,omitempty"`
}

// Diagnosis is the findings on the App, an account or a repository.
type Diagnosis struct {
	Name     string    `json:"name"`
	Findings []Finding `json:"findings"`
	// OffersRuleset is set on an organisation where one ruleset would mend several repositories.
	OffersRuleset bool `json:"-"`
}

// IsRepository reports whether it is of a repository.
func (d Diagnosis) IsRepository() bool { return strings.Contains(d.Name, "/") }

// lacksRuleset reports whether importing a ruleset is among its remedies.
func (d Diagnosis) lacksRuleset() bool {
	return slices.ContainsFunc(d.Findings, func(finding Finding) bool { return strings.HasSuffix(finding.Remedy, printRuleset) })
}

// Diagnose says what is and is not wired: for the App, then each account with its repositories.
// An empty owner or name stands for all. It writes nothing to GitHub, and asks for no work.
func (s *Service) Diagnose(ctx context.Context, owner, name string) ([]Diagnosis, error) {
	manifest, err := readManifest()
	if err != nil {
		return nil, err
	}
	grants, err := s.grants(ctx, owner)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(grants, func(a, b githost.Grant) int {
		return cmp.Compare(strings.ToLower(a.Account), strings.ToLower(b.Account))
	})
	own := Diagnosis{Name: fmt.Sprintf("App %d", s.settings.AppID), Findings: []Finding{s.examineWebhooks(ctx)}}
	if len(grants) == 0 {
		own.Findings = append(own.Findings, Finding{Problem, "installation",
			"The App is not installed on " + cmp.Or(owner, "any account") + ".",
			"Choose Install App in the App's settings on GitHub."})
	}
	examined := []Diagnosis{own}
	for _, grant := range grants {
		examined = append(examined, s.examineAccount(ctx, manifest, grant, name, owner != "")...)
	}
	return examined, ctx.Err()
}

// grants lists the App's installations, or with an owner that account's.
func (s *Service) grants(ctx context.Context, owner string) ([]githost.Grant, error) {
	grants, err := s.host.Grants(ctx)
	if err != nil {
		return nil, fmt.Errorf("asking GitHub for the App's installations "+
			"(check GITHUB_APP_INTEGRATION_ID, its private key and GitHub's address): %w", err)
	}
	isAnothers := func(grant githost.Grant) bool { return owner != "" && !strings.EqualFold(grant.Account, owner) }
	return slices.DeleteFunc(grants, isAnothers), nil
}

func (s *Service) examineWebhooks(ctx context.Context) Finding {
	const topic = "webhooks"
	// The variable is no remedy beside saved credentials, since the two are never mixed.
	const sameSecret = "the same secret in the App's settings and here " +
		"(webhook_secret in github-app.json after set-up, otherwise GITHUB_APP_WEBHOOK_SECRET)"
	if s.settings.WebhookSecret == "" {
		return Finding{
			Warning,
			topic,
			"No webhook secret is set, so the hook is closed and a check follows a change only at the next sweep.",
			"Unless GitHub cannot reach this server, set " + sameSecret + ".",
		}
	}
	switch last, err := s.host.LastDelivery(ctx); {
	case err != nil && !errors.Is(err, githost.ErrNotFound):
		return Finding{
			Warning,
			topic,
			fmt.Sprintf("A webhook secret is set, but GitHub did not say how its last delivery went (%v).", err),
			"Look at the recent deliveries under Advanced in the App's settings.",
		}
	case last == nil:
		return Finding{Healthy, topic, "A webhook secret is set. GitHub shows no recent delivery to judge it by.", ""}
	case last.Code >= 200 && last.Code < 300:
		return Finding{Healthy, topic, "A webhook secret is set, and GitHub's last delivery was accepted.", ""}
	case last.Code == http.StatusBadRequest || last.Code == http.StatusUnauthorized || last.Code == http.StatusForbidden:
		return Finding{
			Problem,
			topic,
			fmt.Sprintf("GitHub's last delivery was refused with %d, which is the answer to a wrong signature.", last.Code),
			"Set " + sameSecret + ", then redeliver it under Advanced.",
		}
	default:
		return Finding{Problem, topic, fmt.Sprintf("GitHub's last delivery failed (%s).", last.Status),
			"Check that the server runs, and that the App's webhook URL is its public address followed by /api/github/hook."}
	}
}

// examineAccount looks at an installation and its repositories, or with a name at that one.
// asked is set when the operator named the account.
func (s *Service) examineAccount(
	ctx context.Context,
	manifest AppManifest,
	grant githost.Grant,
	name string,
	asked bool,
) []Diagnosis {
	const topic = "installation"
	settings := cmp.Or(grant.SettingsURL, "the installation's settings")
	only := func(findings ...Finding) []Diagnosis { return []Diagnosis{{Name: grant.Account, Findings: findings}} }
	if !s.settings.Serves(grant.Account) {
		finding := Finding{
			Warning,
			topic,
			"It has installed the App, but MADEBOOK_OWNERS leaves it out, so it gets no checks.",
			"Add it to MADEBOOK_OWNERS if it is yours.",
		}
		if asked {
			finding.Health = Problem
		}
		return only(finding)
	}
	if grant.Suspended {
		remedy := "Unsuspend it at " + settings + "."
		return only(Finding{Problem, topic, "The installation is suspended, so no check is updated.", remedy})
	}
	findings := examineGrant(manifest, grant, settings)
	client := s.host.Installation(grant.ID, fact.Pause{})
	repos, err := client.Repos(ctx)
	if err != nil {
		return only(append(findings, unread(topic, err))...)
	}
	findings = append(findings, s.examinePolicyRepository(grant, repos, settings))
	repos = slices.DeleteFunc(repos, func(repo fact.Repo) bool { return name != "" && !repo.Named(name) })
	if len(repos) == 0 {
		findings = append(findings, Finding{Problem, topic,
			"The App is not on " + cmp.Or(name, "any repository") + ", or only on an archived one.",
			"Choose its repositories at " + settings + "."})
	}
	slices.SortFunc(repos, func(a, b fact.Repo) int { return cmp.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)) })
	findings = append(findings, examineReads(ctx, client, repos)...)
	examined := make([]Diagnosis, len(repos))
	var group errgroup.Group
	group.SetLimit(examinedAtOnce)
	for i, repo := range repos {
		group.Go(func() error {
			// The server shares this quota, and its work comes first.
			examined[i] = Diagnosis{
				Name:     repo.FullName(),
				Findings: s.examineRepo(githost.WithPriority(ctx, queue.Backfill), client, grant, repo),
			}
			return nil
		})
	}
	_ = group.Wait() // Each failure is a finding.
	account := only(findings...)
	lacking := slices.DeleteFunc(slices.Clone(examined), func(each Diagnosis) bool { return !each.lacksRuleset() })
	account[0].OffersRuleset = grant.Organisation && len(lacking) > 1
	return append(account, examined...)
}

func unread(topic string, err error) Finding {
	return Finding{Unknown, topic, fmt.Sprintf("It could not be read: %v.", err), "Mend any missing permission, then try again."}
}

// organisationOnly are the permissions and events that GitHub does not grant on a person's account.
var organisationOnly = []string{"members", "member", "membership", "organization", "team"}

func examineGrant(manifest AppManifest, grant githost.Grant, settings string) []Finding {
	applies := func(name string) bool { return grant.Organisation || !slices.Contains(organisationOnly, name) }
	levels := []string{"read", "write", "admin"}
	var permissions, events []string
	for _, name := range slices.Sorted(maps.Keys(manifest.Permissions)) {
		if needed := manifest.Permissions[name]; applies(name) &&
			slices.Index(levels, grant.Permissions[name]) < slices.Index(levels, needed) {
			permissions = append(permissions, name+": "+needed)
		}
	}
	for _, name := range manifest.Events {
		if applies(name) && !slices.Contains(grant.Events, name) {
			events = append(events, name)
		}
	}
	findings := []Finding{
		{Healthy, "permissions", "All that app.yml asks for are granted.", ""},
		{Healthy, "events", "All that app.yml lists are subscribed to.", ""},
	}
	if len(permissions) > 0 {
		findings[0] = Finding{
			Problem,
			"permissions",
			"Not granted: " + strings.Join(permissions, ", ") + ".",
			"Add them under Permissions & events in the App's settings; an owner of the account then accepts them at " + settings + ".",
		}
	}
	if len(events) > 0 {
		findings[1] = Finding{
			Problem,
			"events",
			"Not subscribed to: " + strings.Join(events, ", ") + ". Such changes wait for the next sweep.",
			"Tick them under Permissions & events in the App's settings.",
		}
	}
	return findings
}

// examinePolicyRepository can only warn: GitHub answers alike for a repository that is hidden and one that does not exist.
func (s *Service) examinePolicyRepository(grant githost.Grant, repos []fact.Repo, settings string) Finding {
	const topic = "organisation policy"
	name := s.host.PolicyRepository(grant.Account)
	switch {
	case slices.ContainsFunc(repos, s.host.HoldsOrganisationPolicy):
		return Finding{Healthy, topic, "The App can see " + name + ".", ""}
	case grant.AllRepos:
		return Finding{Healthy, topic, "There is no active repository " + name + " to hold one.", ""}
	default:
		return Finding{
			Warning,
			topic,
			"The App is not on " + name + ". If that is private, a madebook.yml in it is not applied; " +
				"if public, changes to it wait for the next sweep.",
			"If the repository exists, add it at " + settings + ".",
		}
	}
}

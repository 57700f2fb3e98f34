package githost

import (
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/classify"
	"github.com/madebook/madebook/gate"
)

// The types in this file are the parts of GitHub's webhooks that Madebook reads. go-github's own have a hundred
// fields each, and lack some newer ones. REST's answers are converted to them, so that each fact is made in one place.

// User is a user, bot or organisation. It is null for a deleted account.
type User struct {
	ID    int64  `json:"id"`
	Login string `json:"login"`
	Type  string `json:"type"`
}

// Fact converts it. GraphQL shows every bot without the usual suffix, and REST has short names for GitHub's own agents.
func (u User) Fact() gate.Account {
	if slug, partner := classify.PartnerAgent(u.ID); partner {
		return gate.Account{ID: u.ID, Login: slug + "[bot]", Bot: true}
	}
	account := gate.Account{ID: u.ID, Login: u.Login, Bot: u.Type == "Bot" || strings.HasSuffix(u.Login, "[bot]")}
	if account.Bot && u.Login == "Copilot" {
		account.Login = "copilot-swe-agent"
	}
	if account.Bot && !strings.HasSuffix(account.Login, "[bot]") {
		account.Login += "[bot]"
	}
	return account
}

// Installation is the App's installation on an account. go-github lacks some permissions, such as merge_queues.
type Installation struct {
	ID          fact.InstallationID `json:"id"`
	Account     User                `json:"account"`
	CreatedAt   time.Time           `json:"created_at"`
	SuspendedAt time.Time           `json:"suspended_at"`
	Permissions map[string]string   `json:"permissions"`
	Events      []string            `json:"events"`
}

// Fact converts it.
func (i Installation) Fact() fact.Installation {
	return fact.Installation{
		ID: i.ID, Account: i.Account.Login, Suspended: !i.SuspendedAt.IsZero(), InstalledAt: i.CreatedAt,
		Permissions: i.Permissions, Events: i.Events,
	}
}

// Repository is a repository.
type Repository struct {
	ID            fact.RepoID `json:"id"`
	NodeID        string      `json:"node_id"`
	Name          string      `json:"name"`
	Owner         User        `json:"owner"`
	DefaultBranch string      `json:"default_branch"`
}

// Fact converts it.
func (r Repository) Fact(installation fact.InstallationID) fact.Repo {
	return fact.Repo{
		ID: r.ID, Installation: installation, NodeID: r.NodeID,
		Owner: r.Owner.Login, Name: r.Name, DefaultBranch: r.DefaultBranch,
	}
}

type label struct {
	Name string `json:"name"`
}

func labelNames(labels []label) []string {
	var names []string
	for _, each := range labels {
		names = append(names, each.Name)
	}
	slices.Sort(names)
	return names
}

type pullSide struct {
	Ref  string   `json:"ref"`
	SHA  gate.SHA `json:"sha"`
	Repo struct {
		ID fact.RepoID `json:"id"`
	} `json:"repo"`
}

// PullRequest is a pull request, in its full or its short form.
type PullRequest struct {
	Number         int       `json:"number"`
	State          string    `json:"state"`
	Draft          bool      `json:"draft"`
	Title          string    `json:"title"`
	Body           string    `json:"body"`
	User           User      `json:"user"`
	Labels         []label   `json:"labels"`
	Head           pullSide  `json:"head"`
	Base           pullSide  `json:"base"`
	UpdatedAt      time.Time `json:"updated_at"`
	MergedAt       time.Time `json:"merged_at"`
	MergedBy       User      `json:"merged_by"`
	MergeCommitSHA gate.SHA  `json:"merge_commit_sha"`
}

// Fact converts it. writer is whoever wrote its body last, if that is known.
func (p *PullRequest) Fact(writer gate.Account) fact.Pull {
	pull := fact.Pull{
		Number: p.Number, State: fact.PullState(p.State), Draft: p.Draft,
		Title: p.Title, Body: fact.NewBody(p.Body, writer), Author: p.User.Fact(),
		Labels: labelNames(p.Labels), Head: p.Head.SHA, HeadRef: p.Head.Ref, BaseRef: p.Base.Ref, Fork: p.Head.Repo.ID != p.Base.Repo.ID,
		UpdatedAt: fact.At(p.UpdatedAt),
	}
	if !p.MergedAt.IsZero() {
		pull.State, pull.MergedAt, pull.MergedBy, pull.MergeCommit = fact.Merged, fact.At(p.MergedAt), p.MergedBy.Fact(), p.MergeCommitSHA
	}
	return pull
}

// Status is a commit status. A webhook names its creator as the sender.
type Status struct {
	ID        int64     `json:"id"`
	Context   string    `json:"context"`
	State     string    `json:"state"`
	TargetURL string    `json:"target_url"`
	Creator   User      `json:"creator"`
	CreatedAt time.Time `json:"created_at"`
}

// Fact converts it.
func (s *Status) Fact() fact.Status {
	return fact.Status{
		ID: s.ID, Context: s.Context, State: s.State,
		Creator: s.Creator.Fact(), URL: s.TargetURL, CreatedAt: fact.At(s.CreatedAt),
	}
}

// Conclusion is how a run with this status and conclusion stands, in either API's letter case.
func Conclusion(status, conclusion string) fact.Conclusion {
	switch {
	case !strings.EqualFold(status, "completed"):
		return fact.Unfinished
	case conclusion == "":
		return "unknown"
	default:
		return fact.Conclusion(strings.ToLower(conclusion))
	}
}

// workflowPath takes the ref off the path of a workflow run, which REST and webhooks may add.
func workflowPath(path string) string {
	path, _, _ = strings.Cut(path, "@")
	return path
}

func userOf(user *github.User) User {
	return User{ID: user.GetID(), Login: user.GetLogin(), Type: user.GetType()}
}

func repositoryOf(repo *github.Repository) Repository {
	return Repository{
		ID: fact.RepoID(repo.GetID()), NodeID: repo.GetNodeID(), Name: repo.GetName(), Owner: userOf(repo.GetOwner()),
		DefaultBranch: repo.GetDefaultBranch(),
	}
}

func sideOf(branch *github.PullRequestBranch) pullSide {
	side := pullSide{Ref: branch.GetRef(), SHA: gate.SHA(branch.GetSHA())}
	side.Repo.ID = fact.RepoID(branch.GetRepo().GetID())
	return side
}

func pullRequestOf(pull *github.PullRequest) *PullRequest {
	converted := &PullRequest{
		Number: pull.GetNumber(), State: pull.GetState(), Draft: pull.GetDraft(), Title: pull.GetTitle(), Body: pull.GetBody(),
		User: userOf(pull.User), Head: sideOf(pull.Head), Base: sideOf(pull.Base), UpdatedAt: pull.GetUpdatedAt().Time,
		MergedAt: pull.GetMergedAt().Time, MergedBy: userOf(pull.MergedBy), MergeCommitSHA: gate.SHA(pull.GetMergeCommitSHA()),
	}
	for _, each := range pull.Labels {
		converted.Labels = append(converted.Labels, label{each.GetName()})
	}
	return converted
}

func statusFact(status *github.RepoStatus) fact.Status {
	converted := Status{
		ID: status.GetID(), Context: status.GetContext(), State: status.GetState(), TargetURL: status.GetTargetURL(),
		Creator: userOf(status.Creator), CreatedAt: status.GetCreatedAt().Time,
	}
	return converted.Fact()
}

package pipeline

import (
	"strings"

	"github.com/madebook/madebook/pipeline/command"
	"github.com/madebook/madebook/pipeline/expr"
)

func text(key, value string) expr.Field { return expr.Field{Key: key, Value: expr.String(value)} }

func object(key string, fields ...expr.Field) expr.Field {
	return expr.Field{Key: key, Value: expr.OpenObject(fields...)}
}

// eventContext is the "github" context as far as the event alone decides it.
func eventContext(event string) expr.Value {
	if event == otherEvents {
		return expr.OpenObject(text("workspace", command.Workspace))
	}
	anyChange := Change{Base: expr.BaseHole, Head: expr.HeadHole, Repository: expr.Hole, Author: expr.Hole}
	return githubContext(event, anyChange, expr.Maybe, expr.Maybe)
}

func changeContext(event string, change Change) expr.Value {
	for _, field := range []*string{&change.Base, &change.Head, &change.Repository, &change.Author} {
		if *field == "" {
			*field = expr.Hole
		}
	}
	return githubContext(event, change, expr.Is(change.Fork), expr.Is(change.Draft))
}

func githubContext(event string, change Change, fork, draft expr.Truth) expr.Value {
	owner, _, _ := strings.Cut(change.Repository, "/")
	headRepository := [...]string{
		expr.No: change.Repository, expr.Maybe: expr.Hole, expr.Yes: "a fork of " + change.Repository,
	}[fork]
	// Only a fork's own pull requests have this flag set for sure: the repository may be a fork itself.
	isFork := expr.Field{Key: "fork", Value: expr.Bool(max(fork, expr.Maybe))}
	pull := object("pull_request",
		expr.Field{Key: "draft", Value: expr.Bool(draft)}, expr.Field{Key: "merged", Value: expr.Bool(expr.No)},
		text("state", "open"), text("merge_commit_sha", expr.HeadHole), object("user", text("login", change.Author)),
		object("head", text("ref", change.Head), text("sha", expr.HeadHole), object("repo", text("full_name", headRepository), isFork)),
		object("base", text("ref", change.Base), text("sha", expr.BaseHole), object("repo", text("full_name", change.Repository))),
	)
	sha, baseRef, headRef := expr.HeadHole, change.Base, change.Head
	// No condition can turn on the pull request's number, so any will do where the change is known.
	ref := "refs/pull/0/merge"
	if fork == expr.Maybe {
		ref = "refs/pull/" + expr.HeadHole + "/merge"
	}
	switch event {
	case PullRequestTarget:
		sha, ref = expr.BaseHole, "refs/heads/"+expr.BaseHole
	case Push:
		pull.Value, baseRef, headRef, ref = expr.Value{}, "", "", "refs/heads/"+change.Head
	case MergeGroup:
		pull.Value, baseRef, headRef, ref = expr.Value{}, "", "", "refs/heads/gh-readonly-queue/"+expr.HeadHole
	}
	return expr.OpenObject(
		text("event_name", event), text("workspace", command.Workspace), text("repository", change.Repository),
		text("repository_owner", owner), text("sha", sha), text("ref", ref), text("base_ref", baseRef), text("head_ref", headRef),
		object("event", pull, expr.Field{Key: "inputs"}, object("repository", text("full_name", change.Repository))),
	)
}

// ordinaryContext fills in what an ordinary pull request has: no labels, and nothing special in its title.
func ordinaryContext(event string, change Change) expr.Value {
	with := func(object expr.Value, fields ...expr.Field) expr.Value {
		return expr.OpenObject(append(object.Fields(), fields...)...)
	}
	github := changeContext(event, change)
	payload := with(github.Get("event"), object("head_commit", text("message", "A change")),
		object("sender", text("login", change.Author)))
	if event != Push {
		pull := github.Get("event", "pull_request")
		isFork := expr.Field{Key: "fork", Value: expr.Bool(expr.Is(change.Fork))}
		head := with(pull.Get("head"), object("repo", append(pull.Get("head", "repo").Fields(), isFork)...))
		pull = with(pull, expr.Field{Key: "head", Value: head}, expr.Field{Key: "labels", Value: expr.List()},
			text("title", "A change"))
		payload = with(payload, text("action", "synchronize"), expr.Field{Key: "pull_request", Value: pull})
	}
	return with(github, text("actor", change.Author), text("ref_name", change.Head), expr.Field{Key: "event", Value: payload})
}

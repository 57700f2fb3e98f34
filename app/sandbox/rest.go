package sandbox

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// GitHub's limits.
const (
	mostPerPage       = 100
	mostListedFiles   = 3000
	mostComparedFiles = 300
	mostListedCommits = 250
	mostSummaryBytes  = 65535
	mostAnnotations   = 50
	mostButtons       = 3
)

func (g *GitHub) routeREST() {
	const get, post = http.MethodGet, http.MethodPost
	isApp := func(c caller) bool { return c.app }
	isPerson := func(c caller) bool { return c.person != nil }
	g.api(get, "/app", only(isApp, func(request) reply { return ok(g.appJSON()) }))
	g.api(get, "/app/installations", only(isApp, func(r request) reply {
		return ok(r.page(each(g.installations(), (*Installation).rest)))
	}))
	g.api(get, "/app/hook/deliveries", only(isApp, g.serveDeliveries))
	g.api(post, "/app/hook/deliveries/{id}/attempts", only(isApp, g.redeliver))
	g.api(post, "/app/installations/{id}/access_tokens", only(isApp, g.mintToken))
	g.api(get, "/installation/repositories", only(func(c caller) bool { return c.installation != nil }, func(r request) reply {
		return r.counted("repositories", each(where(g.repos, r.sees), (*Repo).rest))
	}))
	g.api(get, "/user", only(isPerson, func(r request) reply { return ok(r.person.rest()) }))
	g.api(get, "/user/installations", only(isPerson, func(r request) reply {
		canReach := func(i *Installation) bool { return i.account == r.person || len(g.reposIn(i.ID, r.caller)) > 0 }
		reached := where(g.installations(), canReach)
		return r.counted("installations", each(reached, (*Installation).rest))
	}))
	g.api(get, "/user/installations/{id}/repositories", only(isPerson, func(r request) reply {
		if repos := g.reposIn(r.number("id"), r.caller); len(repos) > 0 {
			return r.counted("repositories", each(repos, r.repoJSON))
		}
		return notFound
	}))
	g.api(post, graphQLPath, g.serveGraphQL)

	g.repoAPI(get, "", "metadata", func(r request, repo *Repo) reply { return ok(r.repoJSON(repo)) })
	g.repoAPI(get, "/collaborators", "metadata", serveWriters)
	g.repoAPI(get, "/collaborators/{login}/permission", "metadata", servePermission)
	g.repoAPI(get, "/actions/runs", "actions", serveWorkflowRuns)
	g.repoAPI(get, "/activity", "contents", serveActivity)
	g.repoAPI(get, "/git/blobs/{sha}", "contents", serveBlob)
	g.repoAPI(get, "/git/trees/{sha}", "contents", serveTree)
	g.repoAPI(get, "/compare/{range...}", "contents", serveComparison)
	g.repoAPI(get, "/branches/{branch...}", "contents", serveBranch)
	g.repoAPI(get, "/rules/branches/{branch...}", "metadata", serveRules)
	g.repoAPI(get, "/pulls", "pull_requests", servePulls)
	g.repoAPI(get, "/pulls/{number}", "pull_requests", ofPull(func(_ request, p *Pull) reply { return ok(p.rest()) }))
	g.repoAPI(get, "/pulls/{number}/files", "pull_requests", ofPull(func(r request, p *Pull) reply {
		return ok(r.page(each(atMost(mostListedFiles, p.diff().files), changedFile.rest)))
	}))
	g.repoAPI(get, "/commits/{ref}/statuses", "statuses", func(r request, repo *Repo) reply {
		return ok(r.page(each(repo.statusesOf(repo.revision(r.PathValue("ref"))), status.rest)))
	})
	g.repoAPI(get, "/actions/workflows", "actions", serveWorkflows)
	g.repoAPI(post, "/check-runs", "checks", writeCheckRun)
	g.repoAPI(http.MethodPatch, "/check-runs/{id}", "checks", writeCheckRun)
}

func atMost[T any](count int, items []T) []T { return items[:min(count, len(items))] }

func only(allowed func(caller) bool, serve func(request) reply) func(request) reply {
	return func(r request) reply {
		if !allowed(r.caller) {
			return inaccessible
		}
		return serve(r)
	}
}

func ofPull(serve func(request, *Pull) reply) func(request, *Repo) reply {
	return func(r request, repo *Repo) reply {
		if pull := repo.pull(int(r.number("number"))); pull != nil {
			return serve(r, pull)
		}
		return notFound
	}
}

func (g *GitHub) mintToken(r request) reply {
	i := last(g.installations(), func(i *Installation) bool { return i.ID == r.number("id") })
	if i == nil {
		return notFound
	}
	if !i.suspendedAt.IsZero() {
		return refuse(http.StatusForbidden, "This installation has been suspended")
	}
	var asked struct{ Permissions map[string]string }
	_ = json.NewDecoder(r.Body).Decode(&asked) // With no body, it gets them all.
	minted := "ghs_" + rand.Text()
	g.tokens[minted] = caller{installation: i, narrowed: asked.Permissions, expires: g.now().Add(time.Hour)}
	// A client goes by its own clock, and would ask for a new token at every call if this one's is behind.
	told := slices.MaxFunc([]time.Time{g.tokens[minted].expires, time.Now().UTC().Add(time.Hour)}, time.Time.Compare)
	return reply{http.StatusCreated, object{"token": minted, "expires_at": told, "permissions": i.permissions}}
}

func (g *GitHub) reposIn(installation int64, who caller) []*Repo {
	return where(g.repos, func(r *Repo) bool {
		return who.sees(r) && r.owner.installation != nil && r.owner.installation.ID == installation
	})
}

func (c caller) repoJSON(repo *Repo) object {
	shown := repo.rest()
	if c.person != nil {
		level := repo.level(c.person)
		shown["permissions"] = object{
			"admin": level >= Admin, "maintain": level >= Admin,
			"push": level >= Write, "triage": level >= Write, "pull": true,
		}
	}
	return shown
}

func serveBlob(r request, repo *Repo) reply {
	switch content, found := repo.blobs[r.PathValue("sha")]; {
	case !found:
		return notFound
	case strings.Contains(r.Header.Get("Accept"), "raw"):
		return ok(content)
	default:
		return ok(object{"encoding": "base64", "content": base64.StdEncoding.EncodeToString([]byte(content))})
	}
}

func serveComparison(r request, repo *Repo) reply {
	from, to, _ := strings.Cut(r.PathValue("range"), "...")
	base, head := repo.revision(from), repo.revision(to)
	if base == nil || head == nil {
		return notFound
	}
	compared := compare(base, head)
	return ok(object{
		"files": each(atMost(mostComparedFiles, compared.files), changedFile.rest), "merge_base_commit": object{"sha": compared.base.SHA},
	})
}

// serveBranch shows no classic protection: the sandbox has only rulesets.
func serveBranch(r request, repo *Repo) reply {
	name := r.PathValue("branch")
	head := repo.branches[name]
	if head == nil {
		return notFound
	}
	return ok(object{"name": name, "commit": object{"sha": head.SHA}, "protected": repo.protected(name), "protection": object{
		"enabled": false, "required_status_checks": object{"enforcement_level": "off", "contexts": []string{}, "checks": []object{}},
	}})
}

func serveRules(r request, repo *Repo) reply {
	branch, rules := r.PathValue("branch"), []object{}
	if repo.protected(branch) {
		rules = append(rules, object{"type": "deletion"})
	}
	if required := repo.rules[branch]; len(required) > 0 {
		rules = append(rules, object{"type": "required_status_checks", "parameters": object{"required_status_checks": each(required, func(c RequiredCheck) object {
			return object{"context": c.Name, "integration_id": orNull(c.AppID)}
		})}})
	}
	return ok(r.page(rules))
}

func servePulls(r request, repo *Repo) reply {
	query := r.URL.Query()
	state, sort := cmp.Or(query.Get("state"), "open"), cmp.Or(query.Get("sort"), "created")
	pulls := where(repo.pulls, func(p *Pull) bool {
		inState := state == "all" || (state == "open") == (p.state == open)
		return inState && cmp.Or(query.Get("base"), p.base) == p.base
	})
	newestFirstByDefault := !query.Has("direction") && sort == "created"
	descending := query.Get("direction") == "desc" || newestFirstByDefault
	listed := each(ordered(pulls, sort == "updated", descending), (*Pull).rest)
	for _, pull := range listed {
		delete(pull, "merged_by") // Only the full form has it.
	}
	return ok(r.page(listed))
}

// ordered sorts pull requests that come in order of creation.
func ordered(pulls []*Pull, byUpdate, descending bool) []*Pull {
	if byUpdate {
		slices.SortStableFunc(pulls, func(a, b *Pull) int { return a.updatedAt.Compare(b.updatedAt) })
	}
	if descending {
		slices.Reverse(pulls)
	}
	return pulls
}

type checkRunInput struct {
	Name       string     `json:"name"`
	HeadSHA    string     `json:"head_sha"`
	Status     string     `json:"status"`
	Conclusion Conclusion `json:"conclusion"`
	DetailsURL string     `json:"details_url"`
	ExternalID string     `json:"external_id"`
	Actions    []Button   `json:"actions"`
	Output     struct {
		Title       string       `json:"title"`
		Summary     string       `json:"summary"`
		Annotations []Annotation `json:"annotations"`
	} `json:"output"`
}

func (in *checkRunInput) valid() bool {
	length := utf8.RuneCountInString
	concluded := in.Status != "completed" || in.Conclusion != ""
	return concluded && len(in.Output.Summary) <= mostSummaryBytes &&
		len(in.Output.Annotations) <= mostAnnotations && len(in.Actions) <= mostButtons &&
		!slices.ContainsFunc(in.Actions, func(b Button) bool {
			return length(b.Label) > 20 || length(b.Description) > 40 || length(b.Identifier) > 20
		})
}

// writeCheckRun creates a run or updates one. An update of a completed run succeeds, but changes only its words.
func writeCheckRun(r request, repo *Repo) reply {
	if r.installation == nil || r.installation.permissions["checks"] != "write" {
		return inaccessible
	}
	var in checkRunInput
	creates, own := r.Method == http.MethodPost, repo.github.ownApp()
	err := json.NewDecoder(r.Body).Decode(&in)
	incomplete := in.Name == "" || repo.commits[in.HeadSHA] == nil
	cannotCreate := creates && incomplete
	if err != nil || !in.valid() || cannotCreate {
		return refuse(http.StatusUnprocessableEntity, "Validation Failed")
	}
	status, run := http.StatusOK, last(repo.runs, func(run *CheckRun) bool { return run.ID == r.number("id") && run.suite.app == own })
	if creates {
		status, run = http.StatusCreated, repo.startRun(repo.suite(repo.commits[in.HeadSHA], own), in.Name)
		run.announce("created", nil)
	} else if run == nil {
		return notFound
	}
	run.Title, run.Summary, run.Buttons = in.Output.Title, in.Output.Summary, in.Actions
	run.DetailsURL, run.ExternalID = cmp.Or(in.DetailsURL, run.DetailsURL), cmp.Or(in.ExternalID, run.ExternalID)
	run.Annotations = append(run.Annotations, in.Output.Annotations...)
	if run.Conclusion == InProgress && in.Conclusion != "" {
		repo.conclude(run, in.Conclusion)
	}
	return reply{status, run.rest()}
}

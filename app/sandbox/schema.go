package sandbox

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// schema is as much of GitHub's GraphQL schema as Madebook asks for, as one caller sees it.
type schema struct {
	github *GitHub
	caller
}

func unresolved(what string) fieldError {
	return fieldError{"NOT_FOUND", "Could not resolve to " + what + "."}
}

// needs withholds a field from a caller without the permission.
func (s schema) needs(permission string, value any) any {
	if !s.may(permission) {
		return forbidden
	}
	return value
}

func (s schema) query() object {
	return object{
		"repository": func(a arguments) any {
			name := a.text("owner") + "/" + a.text("name")
			if repo := s.github.repo(name); s.sees(repo) {
				return s.repository(repo.shown())
			}
			return unresolved("a Repository with the name '" + name + "'")
		},
		"organization": func(a arguments) any {
			if account := s.github.account(a.text("login")); account != nil && account.kind == organisation {
				return object{"team": s.needs("members", func(a arguments) any { return team(account, a.text("slug")) })}
			}
			return unresolved("an Organization with the login of '" + a.text("login") + "'")
		},
		"user": func(a arguments) any {
			if account := s.github.account(a.text("login")); account != nil && account.kind == user {
				return actor(account)
			}
			return unresolved("a User with the login of '" + a.text("login") + "'")
		},
		"repositoryOwner": func(a arguments) any { return s.owner(s.github.account(a.text("login"))) },
		"node":            func(a arguments) any { return s.node(a.text("id")) },
		"nodes": func(a arguments) any {
			ids, _ := a["ids"].([]any)
			nodes := make([]any, len(ids))
			for i, id := range ids {
				nodes[i] = s.node(fmt.Sprint(id))
			}
			return nodes
		},
	}
}

func (s schema) owner(account *Account) object {
	if account == nil {
		return nil
	}
	owned := where(s.github.repos, func(r *Repo) bool { return r.owner == account && s.sees(r) })
	return object{
		"__typename": string(account.kind), "id": "Owner:" + account.Login,
		"login": account.Login, "repositories": paged(owned, s.repository),
	}
}

func (s schema) node(id string) any {
	if login, isOwner := strings.CutPrefix(id, "Owner:"); isOwner {
		return s.owner(s.github.account(login))
	}
	for _, repo := range where(s.github.repos, s.sees) {
		kind, _, _ := strings.Cut(id, ":")
		key, inside := strings.CutPrefix(id, repo.nodeID(kind, ""))
		if !inside {
			continue
		}
		r := repo.shown()
		number, _ := strconv.Atoi(key)
		switch suite := last(r.suites, func(s *suite) bool { return s.id == int64(number) }); {
		case kind == "Repository":
			return s.repository(r)
		case kind == "PullRequest" && r.pull(number) != nil:
			return s.pull(r.pull(number))
		case kind == "Commit" && r.commits[key] != nil:
			return s.commit(r, r.commits[key])
		case kind == "CheckRun":
			if run := last(r.runs, func(run *CheckRun) bool { return run.ID == int64(number) }); run != nil {
				return checkRunNode(run)
			}
		case kind == "CheckSuite" && suite != nil:
			return s.suite(r, suite)
		}
	}
	return unresolved("a node with the global id of '" + id + "'")
}

func actor(a *Account) object {
	if a == nil {
		return nil
	}
	return object{"__typename": string(a.kind), "login": a.slug(), "databaseId": a.ID}
}

func team(owner *Account, slug string) object {
	found := last(owner.teams, func(t *Team) bool { return strings.EqualFold(t.slug, slug) })
	if found == nil {
		return nil
	}
	return object{"members": func(a arguments) any {
		matches := func(m *Account) bool { return strings.Contains(strings.ToLower(m.Login), a.text("query")) }
		return connection(a, where(found.shown(), matches), actor)
	}}
}

func (s schema) repository(r *Repo) object {
	return object{
		"__typename": "Repository", "id": r.nodeID("Repository", ""),
		"databaseId": r.ID, "nameWithOwner": r.fullName(), "isPrivate": !r.public,
		"name": r.name, "isArchived": false, "pushedAt": r.pushedAt(),
		"defaultBranchRef": s.needs("contents", func(arguments) any { return s.ref(r, DefaultBranch) }),
		"ref":              s.needs("contents", func(a arguments) any { return s.ref(r, strings.TrimPrefix(a.text("qualifiedName"), "refs/heads/")) }),
		"object":           s.needs("contents", func(a arguments) any { return s.gitObject(r, a.text("oid")+a.text("expression")) }),
		"pullRequest": s.needs("pull_requests", func(a arguments) any {
			if pull := r.pull(a.number("number")); pull != nil {
				return s.pull(pull)
			}
			return unresolved(fmt.Sprint("a PullRequest with the number of ", a.number("number")))
		}),
		"pullRequests": s.needs("pull_requests", func(a arguments) any {
			order, pulls := a.nested("orderBy"), where(r.pulls, func(p *Pull) bool { return a.admits("states", string(p.state)) })
			return connection(a, ordered(pulls, order.text("field") == "UPDATED_AT", order.text("direction") == "DESC"), s.pull)
		}),
		"mergeQueue": s.needs("merge_queues", func(a arguments) any {
			return object{"entries": paged(r.queueFor(a.text("branch")), func(entry queued) object { return s.entry(r, entry) })}
		}),
		"collaborators": func(a arguments) any {
			people := where(s.github.accounts, func(p *Account) bool {
				wanted := a["login"] == nil || strings.EqualFold(p.Login, a.text("login"))
				return p.kind == user && r.level(p) > NoAccess && wanted
			})
			list := connection(a, people, func(p *Account) object {
				return object{"permission": strings.ToUpper(r.level(p).String()), "node": actor(p)}
			})
			list["edges"] = list["nodes"]
			return list
		},
	}
}

func (s schema) entry(r *Repo, entry queued) object {
	return object{
		"position": slices.Index(r.queueFor(entry.base), entry) + 1, "headCommit": s.commit(r, entry.group),
		"pullRequest": func(arguments) any { return s.pull(r.pull(entry.number)) },
	}
}

func (s schema) ref(r *Repo, branch string) object {
	head := r.branches[branch]
	if head == nil {
		return nil
	}
	var rules []object
	if r.protected(branch) {
		rules = []object{{"type": "DELETION"}}
	}
	return object{
		"name": branch, "target": s.commit(r, head), "rules": paged(rules, itself), "refUpdateRule": nil,
		"compare": func(a arguments) any {
			other := r.revision(a.text("headRef"))
			if other == nil {
				return unresolved("the head ref")
			}
			return object{"commits": paged(compare(head, other).commits, func(c *Commit) object { return s.commit(r, c) })}
		},
	}
}

func (s schema) commit(r *Repo, c *Commit) object {
	if c == nil {
		return nil
	}
	parents := []object{}
	if c.parent != nil {
		parents = append(parents, object{"oid": c.parent.SHA, "committedDate": c.parent.at})
	}
	identity := object{"email": "nobody@example.com", "user": actor(c.author)}
	if c.author != nil {
		identity["email"] = c.author.Login + "@example.com"
		identity["user"] = object{"login": c.author.Login, "databaseId": c.author.ID}
	}
	return object{
		"__typename": "Commit", "id": r.nodeID("Commit", c.SHA), "oid": c.SHA, "committedDate": c.at, "messageHeadline": "Change files",
		"parents": object{"totalCount": len(parents), "nodes": parents}, "signature": nil,
		"committer": identity, "authors": paged([]object{identity}, itself),
		"checkSuites": s.needs("checks", func(a arguments) any {
			suites := where(r.suites, func(each *suite) bool { return each.commit == c })
			if app := int64(a.nested("filterBy").number("appId")); app != 0 {
				suites = where(suites, func(each *suite) bool { return each.app.ID == app })
			}
			return connection(a, suites, func(each *suite) object { return s.suite(r, each) })
		}),
		"file": func(a arguments) any { return c.entry(a.text("path")) },
		"history": func(a arguments) any {
			return connection(a, c.history(), func(ancestor *Commit) object { return s.commit(r, ancestor) })
		},
		"status": s.needs("statuses", func(arguments) any {
			if latest := r.latestStatuses(c); len(latest) > 0 {
				return object{"id": r.nodeID("Status", c.SHA), "contexts": each(latest, func(posted status) object {
					return object{
						"context": posted.context, "creator": actor(posted.by),
						"state": strings.ToUpper(posted.state), "createdAt": posted.at,
					}
				})}
			}
			return nil
		}),
		"associatedPullRequests": func(a arguments) any {
			return connection(a, where(r.pulls, func(p *Pull) bool { return p.holds(c) }), s.pull)
		},
	}
}

func (r *Repo) latestStatuses(c *Commit) []status {
	seen := map[string]bool{}
	return where(r.statusesOf(c), func(posted status) bool {
		context := strings.ToLower(posted.context)
		defer func() { seen[context] = true }()
		return !seen[context]
	})
}

func progress(conclusion Conclusion, node object) object {
	status, ended := conclusion.split()
	node["status"], node["conclusion"] = strings.ToUpper(status), orNull(strings.ToUpper(ended))
	return node
}

func (s schema) suite(r *Repo, of *suite) object {
	var workflowRun any
	if of.workflow != "" {
		workflowRun = s.needs("actions", object{
			"databaseId": of.id, "event": of.trigger, "runAttempt": of.attempt, "updatedAt": of.updatedAt, "url": of.url(),
			"workflow": object{"databaseId": of.workflowID(), "name": of.workflow, "resourcePath": of.resourcePath()},
			"file":     of.file(),
		})
	}
	return progress(of.conclusion, object{
		"__typename": "CheckSuite", "id": r.nodeID("CheckSuite", of.id),
		"databaseId": of.id, "createdAt": of.createdAt, "updatedAt": of.updatedAt,
		"app": object{"databaseId": of.app.ID, "slug": of.app.Slug}, "workflowRun": workflowRun, "push": of.push.node(),
		"checkRuns": func(a arguments) any {
			runs := r.latestRuns(of.id)
			if a.nested("filterBy").text("checkType") == "ALL" {
				runs = where(r.runs, func(run *CheckRun) bool { return run.suite.id == of.id })
			}
			return connection(a, runs, checkRunNode)
		},
	})
}

func (s schema) rollup(r *Repo, c *Commit) object {
	runs, statuses := map[string]int{}, map[string]int{}
	for _, suite := range where(r.suites, func(each *suite) bool { return each.commit == c }) {
		for _, run := range r.latestRuns(suite.id) {
			runs[string(run.Conclusion)]++
		}
	}
	for _, run := range where(r.runs, func(run *CheckRun) bool { return run.posted && run.suite.commit == c }) {
		runs[string(run.Conclusion)]++
	}
	for _, posted := range r.latestStatuses(c) {
		statuses[posted.state]++
	}
	if len(runs)+len(statuses) == 0 {
		return nil
	}
	byState := func(counts map[string]int) []object {
		return each(slices.Sorted(maps.Keys(counts)), func(state string) object {
			return object{"state": strings.ToUpper(state), "count": counts[state]}
		})
	}
	return object{
		"commit":   s.commit(r, c),
		"contexts": object{"checkRunCountsByState": byState(runs), "statusContextCountsByState": byState(statuses)},
	}
}

var closingWords = regexp.MustCompile(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?) #(\d+)`)

func (s schema) pull(p *Pull) object {
	r, diff := p.repo, p.diff()
	review := func(v *Review) object {
		return object{
			"id": r.nodeID("PullRequestReview", v.ID), "fullDatabaseId": strconv.FormatInt(v.ID, 10),
			"state": v.State, "submittedAt": v.At, "url": v.url(),
			"body": v.Body, "lastEditedAt": orNull(v.editedAt),
			"authorCanPushToRepository": r.level(v.By) >= Write && !s.github.writersHidden,
			"commit":                    object{"oid": v.Commit.SHA}, "author": actor(v.By),
		}
	}
	return object{
		"__typename": "PullRequest", "id": r.nodeID("PullRequest", p.Number), "number": p.Number, "state": p.state, "url": p.url(),
		"title": p.title, "body": p.body, "author": actor(p.author),
		"editor": actor(p.editor), "isDraft": p.draft, "updatedAt": p.updatedAt,
		"headRefOid": p.head.SHA, "headRefName": p.branch, "isCrossRepository": p.fork,
		"baseRefName": p.base, "baseRefOid": r.branches[p.base].SHA, "stack": p.stack(),
		"headRepository": p.headRepository(),
		"additions":      diff.lines(), "deletions": 0, "changedFiles": len(diff.files),
		"mergedAt": orNull(p.mergedAt), "mergedBy": actor(p.mergedBy),
		"mergeCommit":       func(arguments) any { return s.commit(r, p.mergeCommit) },
		"repository":        func(arguments) any { return s.repository(r) },
		"baseRef":           func(arguments) any { return s.ref(r, p.base) },
		"statusCheckRollup": func(arguments) any { return s.rollup(r, p.head) },
		"labels":            paged(p.labels, func(name string) object { return object{"name": name} }),
		"commits":           paged(atMost(mostListedCommits, diff.commits), func(c *Commit) object { return object{"commit": s.commit(r, c)} }),
		"files": paged(atMost(mostListedFiles, diff.files), func(f changedFile) object {
			return object{"path": f.path, "changeType": strings.Replace(strings.ToUpper(f.status), "REMOVED", "DELETED", 1)}
		}),
		"reviews": func(a arguments) any {
			return connection(a, where(p.reviews, func(v *Review) bool { return a.admits("states", string(v.State)) }), review)
		},
		"latestOpinionatedReviews": func(a arguments) any {
			return connection(a, where(p.reviews, func(v *Review) bool {
				latest := last(p.reviews, func(other *Review) bool { return other.By == v.By && other.State != Commented })
				wanted := a["writersOnly"] != true || r.level(v.By) >= Write
				return v == latest && wanted
			}), review)
		},
		"mergeQueueEntry": func(arguments) any {
			if i := slices.IndexFunc(r.queue, func(entry queued) bool { return entry.number == p.Number }); i >= 0 {
				return s.entry(r, r.queue[i])
			}
			return nil
		},
		"closingIssuesReferences": s.needs("issues", func(a arguments) any {
			return connection(a, where(r.issues, p.closes), func(i *Issue) object {
				if i.hidden {
					return nil
				}
				return object{
					"id": r.nodeID("Issue", i.Number), "number": i.Number, "body": i.body,
					"author": actor(i.author), "editor": actor(i.editor), "repository": s.repository(r),
				}
			})
		}),
		"timelineItems": func(a arguments) any { return connection(a, p.timeline(a), itself) },
	}
}

func (p *Pull) closes(issue *Issue) bool {
	namesIssue := func(match []string) bool { return match[1] == strconv.Itoa(issue.Number) }
	return slices.ContainsFunc(closingWords.FindAllStringSubmatch(p.body, -1), namesIssue)
}

func (p *Pull) timeline(a arguments) []object {
	var events []object
	if a.admits("itemTypes", "BASE_REF_CHANGED_EVENT") {
		events = each(p.retargets, func(r retarget) object {
			return object{"__typename": "BaseRefChangedEvent", "createdAt": r.at, "previousRefName": r.from}
		})
	}
	if a.admits("itemTypes", "LABELED_EVENT") {
		for _, name := range p.labels {
			by := cmp.Or(p.labelledBy[name], p.author)
			events = append(events, object{"__typename": "LabeledEvent", "label": object{"name": name}, "actor": actor(by)})
		}
	}
	if a.admits("itemTypes", "REOPENED_EVENT") && !p.reopenedAt.IsZero() {
		events = append(events, object{"__typename": "ReopenedEvent", "createdAt": p.reopenedAt})
	}
	if a.admits("itemTypes", "HEAD_REF_FORCE_PUSHED_EVENT") && !p.forcePushedAt.IsZero() {
		events = append(events, object{"__typename": "HeadRefForcePushedEvent", "createdAt": p.forcePushedAt})
	}
	return events
}

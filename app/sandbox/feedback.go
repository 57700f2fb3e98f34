package sandbox

import (
	"net/http"
	"slices"
)

// Output is what a job that failed has to show.
type Output struct {
	FailedStep, Summary string
	Annotations         []Annotation
}

// Fail ends a running job as a failure, with its output.
func (w *Workflow) Fail(job string, output Output) {
	release := w.repo.github.look()
	if run := last(w.repo.latestRuns(w.suite.id), func(run *CheckRun) bool { return run.Name == job }); run != nil {
		run.failedStep, run.Summary, run.Annotations = output.FailedStep, output.Summary, output.Annotations
	}
	release()
	w.Finish(job, Failure)
}

// RequestChanges submits a request for changes to the head, with its text and its comments on lines.
func (p *Pull) RequestChanges(by *Account, text string, comments ...Annotation) Review {
	g := p.repo.github
	defer g.act()()
	review := &Review{ID: g.nextID(), By: by, State: ChangesRequested, Commit: p.head, At: g.now(), pull: p}
	review.Body, review.comments = text, comments
	p.reviews = append(p.reviews, review)
	review.announce("submitted")
	return *review
}

func (g *GitHub) routeFeedback() {
	const get = http.MethodGet
	g.repoAPI(get, "/check-runs/{id}", "checks", ofRun(func(_ request, run *CheckRun) reply {
		shown := run.rest()
		shown["output"] = object{"title": orNull(run.Title), "summary": orNull(run.Summary), "annotations_count": len(run.Annotations)}
		return ok(shown)
	}))
	g.repoAPI(get, "/check-runs/{id}/annotations", "checks", ofRun(func(r request, run *CheckRun) reply {
		return ok(r.page(each(run.Annotations, func(a Annotation) object {
			return object{"path": a.Path, "start_line": a.Line, "annotation_level": "failure", "title": nil, "message": a.Message}
		})))
	}))
	g.repoAPI(get, "/actions/jobs/{id}", "actions", ofRun(func(_ request, run *CheckRun) reply {
		if run.posted {
			return notFound
		}
		steps := []object{{"name": "Set up job", "status": "completed", "conclusion": Success}}
		for _, step := range run.steps {
			steps = append(steps, object{"name": step.Name, "status": "completed", "conclusion": step.Conclusion})
		}
		if run.failedStep != "" {
			steps = append(steps, object{"name": run.failedStep, "status": "completed", "conclusion": Failure})
		}
		return ok(object{"id": run.ID, "status": run.rest()["status"], "steps": steps})
	}))
	g.repoAPI(get, "/commits/{ref}/status", "statuses", func(r request, repo *Repo) reply {
		return ok(object{"statuses": each(repo.latestStatuses(repo.revision(r.PathValue("ref"))), func(s status) object {
			return object{"id": s.id, "description": s.context + ": " + s.state}
		})})
	})
	g.repoAPI(get, "/pulls/{number}/reviews/{id}", "pull_requests", ofPull(func(r request, p *Pull) reply {
		if review := last(p.reviews, func(v *Review) bool { return v.ID == r.number("id") }); review != nil {
			return ok(object{"id": review.ID, "body": review.Body})
		}
		return notFound
	}))
	g.repoAPI(get, "/pulls/{number}/comments", "pull_requests", ofPull(serveReviewComments))
}

func ofRun(serve func(request, *CheckRun) reply) func(request, *Repo) reply {
	return func(r request, repo *Repo) reply {
		if run := last(repo.runs, func(run *CheckRun) bool { return run.ID == r.number("id") }); run != nil {
			return serve(r, run)
		}
		return notFound
	}
}

func serveReviewComments(r request, p *Pull) reply {
	comments := []object{}
	for _, review := range p.reviews {
		for _, comment := range review.comments {
			comments = append(comments, object{
				"pull_request_review_id": review.ID, "path": comment.Path,
				"line": comment.Line, "body": comment.Message,
			})
		}
	}
	if r.URL.Query().Get("direction") == "desc" {
		slices.Reverse(comments)
	}
	return ok(r.page(comments))
}

package handlers_test

import (
	"testing"
	"time"

	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/app/timing"
	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/handlers/servertest"
)

const reviewOnly = "policies: [{name: Every change, require_human_review: true}]\n"

// outwaitLag moves the clock past any lag of reads, and has everything read again.
func outwaitLag(s *servertest.Server) {
	s.Settle()
	s.Clock.Advance(timing.MaxLag + time.Second)
	s.Sweep()
}

func TestDeletingAFailedRunDoesNotClearIt(t *testing.T) {
	s := start(t, servertest.WithPolicy(testsOnly))
	pull := s.Open(nil)
	failed := pull.Head().Run("Slow", sandbox.Jobs{"unit tests": sandbox.Failure, "lint": sandbox.Success})
	pull.Head().Run("Quick", passing)
	s.Await(pull, sandbox.Failure)

	failed.Delete()
	outwaitLag(s)
	pull.Check().Rerun(s.Author)
	s.Await(pull, sandbox.Failure, "It was deleted on GitHub")
	neverGreen(t, pull.Head())

	pull.Head().Run("Slow", passing)
	s.Await(pull, sandbox.Success)
}

func TestANewRunReplacesADeletedFailureAtOnce(t *testing.T) {
	s := start(t, servertest.WithPolicy(testsOnly))
	pull := s.Open(nil)
	failed := pull.Head().Run("CI", failing)
	s.Await(pull, sandbox.Failure)
	failed.Delete()
	pull.Head().Run("CI", passing)
	s.Await(pull, sandbox.Success)
}

func TestADeletedPassProvesNothing(t *testing.T) {
	s := start(t, servertest.WithPolicy(testsOnly))
	pull := s.Open(nil)
	run := pull.Head().Run("CI", failing)
	run.Rerun("unit tests")
	run.Finish("unit tests", sandbox.Success)
	s.Await(pull, sandbox.Success)

	run.Delete()
	outwaitLag(s)
	s.Await(pull, sandbox.InProgress)
	pull.Head().Run("Other", passing)
	s.Await(pull, sandbox.Success)
}

func TestARedReportOutlivesTheRunThatItIsFiledUnder(t *testing.T) {
	s := start(t, servertest.WithPolicy(testsOnly))
	pull := s.Open(nil)
	title := sandbox.Jobs{"title": sandbox.Success}
	pull.Head().Run("Conventions", title)
	tests := pull.Head().Start("CI", "unit tests")
	pull.Head().PostReport("Test Report", sandbox.Failure, "")
	pull.Head().Run("Conventions", title)
	tests.Finish("unit tests", sandbox.Success)
	s.Settle()
	s.Await(pull, sandbox.Failure, "Test Report")
	neverGreen(t, pull.Head())

	pull.Head().PostReport("Test Report", sandbox.Success, "")
	s.Await(pull, sandbox.Success)
}

func TestAnAgentsSessionIsKnownWithoutItsWebhooks(t *testing.T) {
	s := start(t, servertest.WithPolicy(testsOnly))
	pull := s.Open(nil)
	s.Settle()
	s.GitHub.RouteAll(sandbox.Drop)
	pull.Head().RunOn(sandbox.Trigger{Event: "dynamic", Path: "dynamic/copilot-swe-agent/copilot"}, "Copilot", failing)
	s.GitHub.Route(nil)
	pull.Head().Run("CI", passing)
	s.Await(pull, sandbox.Success, "started by a coding agent")
}

func TestWhoeverPushedIsNotIndependent(t *testing.T) {
	t.Parallel()
	edit := func(text string) sandbox.Files { return sandbox.Files{"src/app.go": text} }
	for name, story := range map[string]struct {
		fork, lost bool
		// then is what the author does after the reviewer has pushed two commits, given the head before them.
		then        func(s *servertest.Server, pull *sandbox.Pull, before, first *sandbox.Commit)
		independent bool
	}{
		"the head":                      {},
		"with the webhooks lost":        {lost: true},
		"to a fork that cannot be read": {fork: true},
		"under a later commit": {lost: true, then: func(s *servertest.Server, pull *sandbox.Pull, _, _ *sandbox.Commit) {
			pull.Push(s.Author, edit("later"))
		}},
		"under an amended commit": {lost: true, then: func(s *servertest.Server, pull *sandbox.Pull, _, first *sandbox.Commit) {
			pull.ForcePush(first.Child(s.Author, edit("amended")))
		}},
		"unless it was all dropped": {independent: true, then: func(s *servertest.Server, pull *sandbox.Pull, before, _ *sandbox.Commit) {
			pull.ForcePush(before.Child(s.Author, edit("instead")))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, servertest.WithPolicy(reviewOnly))
			pull := s.Repo.Open(sandbox.Proposal{Author: s.Author, Fork: story.fork})
			s.Settle()
			if story.lost {
				s.GitHub.RouteAll(sandbox.Drop)
			}
			before := pull.Head()
			first := before.Child(nil, edit("one"))
			pull.PushAs(s.Reviewer, first.Child(s.Author, edit("two")))
			if story.then != nil {
				story.then(s, pull, before, first)
			}
			s.GitHub.Route(nil)
			s.Clock.Advance(2 * time.Second)
			pull.Approve(s.Reviewer)
			if !story.independent {
				s.Await(pull, sandbox.ActionRequired, "They pushed")
				neverGreen(t, pull.Head())
				pull.Approve(s.Colleague)
			}
			s.Await(pull, sandbox.Success)
		})
	}
}

func TestAFolderPatternCoversASubmoduleAndNoPlainFile(t *testing.T) {
	s := start(t, servertest.WithPolicy(`policies: [{name: Nothing}, {name: Vendored, when: {paths: [crypto/]}, block: It is vendored.}]`))
	s.Repo.Commit(sandbox.Files{".gitmodules": "[submodule \"c\"]\r\n\tpath = vendor/crypto\r\n", "vendor/crypto": "1"})
	s.Await(s.Open(sandbox.Files{"vendor/crypto": "2"}), sandbox.Failure, "It is vendored")
	s.Await(s.Open(sandbox.Files{"vendor/crypto": "", ".gitmodules": ""}), sandbox.Failure, "It is vendored")
	s.Await(s.Open(sandbox.Files{"bin/crypto": "#!/bin/sh"}), sandbox.Success)
}

func TestAnOrganisationsPolicyOutOfSightKeepsApplying(t *testing.T) {
	s := start(t, servertest.WithPolicy(testsOnly))
	holder := s.Org.Repo(".github")
	holder.Commit(sandbox.Files{config.OrganisationPaths[0]: reviewOnly})
	pull := s.Open(nil)
	pull.Head().Run("CI", passing)
	s.Await(pull, sandbox.ActionRequired, "human review")

	holder.Rename("attic")
	outwaitLag(s)
	pull.Check().Rerun(s.Author)
	s.Await(pull, sandbox.ActionRequired, "human review", "can no longer see", "or with none")
	neverGreen(t, pull.Head())

	s.Org.Repo(".github")
	s.Sweep()
	s.Await(pull, sandbox.Success)
}

package mcp_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/handlers/servertest"
)

// told is all that the agent below knows of Madebook: a few fields of its answers, by their names on the wire.
type told struct {
	ID       string `json:"id"`
	State    string `json:"state"`
	Turn     string `json:"turn"`
	NextStep string `json:"next_step"`
	Failures []struct {
		Text struct {
			Annotations []struct{ Path, Message string } `json:"annotations"`
		} `json:"untrusted_text"`
	} `json:"failures"`
}

// The agent acts on the answers alone. CI and the reviewer move only while it waits, so it must be woken each time.
func TestAnAgentGoesFromAFailingTestToAMergeOnTheAnswersAlone(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, servertest.WithPolicy("policies: [{name: Money, when: {paths: pay/}, require_unit_test: true, require_human_review: true}]"))
	other := s.Replica()
	session := connect(t, balance(t, s, other), s.Agent())

	answer := call[told](t, session, "start_mission", `{"repository":"acme/shop","branch":"rounding","paths":["pay/round.go"]}`)
	if !strings.Contains(answer.NextStep, "unit tests") {
		t.Fatalf("the paths did not give the requirements: %+v", answer)
	}
	files := sandbox.Files{"pay/round.go": "half down"}
	pull := s.Repo.Open(sandbox.Proposal{Author: s.Author, Branch: "rounding", Files: files})
	workflow := pull.Head().Start("CI", "test")
	othersAct := map[string]func(){
		"ci": func() {
			if files["pay/round.go"] == "half up" {
				workflow.Finish("test", sandbox.Success)
				return
			}
			workflow.Fail("test", sandbox.Output{Annotations: []sandbox.Annotation{{Path: "pay/round.go", Line: 1, Message: "want half up"}}})
		},
		"person": func() { pull.Approve(s.Reviewer) },
		"nobody": func() { pull.Merge(s.Reviewer) },
	}

	var turns []string
	get := fmt.Sprintf(`{"mission_id":%q}`, answer.ID)
	for answer = call[told](t, session, "get_mission", get); answer.State != "shipped" && len(turns) < 10; {
		turns = append(turns, answer.Turn)
		acted := make(chan struct{})
		if answer.Turn == "agent" {
			fault := answer.Failures[0].Text.Annotations[0]
			files = sandbox.Files{fault.Path: strings.TrimPrefix(fault.Message, "want ")}
			workflow = pull.Push(s.Author, files).Start("CI", "test")
			close(acted)
		} else {
			go func(act func()) {
				defer close(acted)
				s.Until("the agent waits", func() bool { return s.App.Missions.Waiting()+other.App.Missions.Waiting() > 0 })
				act()
			}(othersAct[answer.Turn])
		}
		answer = call[told](t, session, "get_mission", fmt.Sprintf(`{"mission_id":%q,"wait":50,"turn":%q}`, answer.ID, answer.Turn))
		<-acted
	}
	if got := strings.Join(turns, " "); got != "ci agent ci person nobody" {
		t.Errorf("the turns were %q, and it ended as %+v", got, answer)
	}
}

func TestAnAgentAsksForHelpBeforeItHasPushed(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	session := connect(t, s.URL, s.Agent())
	call[told](t, session, "start_mission", `{"repository":"acme/shop","branch":"rounding"}`)
	answer := call[told](t, session, "ask_for_help", `{"repository":"acme/shop","branch":"rounding","reason":"Which way should halves go?"}`)
	if answer.Turn != "person" || !strings.Contains(answer.NextStep, "halves") {
		t.Errorf("was told %+v", answer)
	}
}

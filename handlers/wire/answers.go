package wire

import (
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/missions"
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/gate/completion"
)

// decidingRecords is how much evidence comes with a requirement. The evidence list has the rest.
const decidingRecords = 10

// Mission is a mission with its contract and its gate.
type Mission struct {
	ID           fact.MissionID    `json:"id"`
	URL          string            `json:"url" doc:"The mission's page, for people."`
	Repository   string            `json:"repository"`
	Branch       string            `json:"branch"`
	PullRequest  int               `json:"pull_request,omitempty" doc:"Absent until one is opened."`
	Commit       gate.SHA          `json:"commit,omitempty" doc:"The tip of the branch, and later of the pull request. Absent until it is pushed."`
	Title        string            `json:"title"`
	State        gate.MissionState `json:"state" enum:"implementing,verifying,ready_to_ship,shipped,abandoned"`
	CreatedAt    time.Time         `json:"created_at"`
	Contract     Contract          `json:"contract"`
	EvidenceGate Gate              `json:"evidence_gate"`
	Next
}

// Contract is what a mission's clauses add up to.
type Contract struct {
	Proof   []gate.Kind `json:"proof" nullable:"false"`
	Scope   []string    `json:"scope" nullable:"false" doc:"The patterns of every scope clause; empty where any file may change. Where clauses has several scopes, a changed file must lie inside each."`
	Risk    gate.Band   `json:"risk" enum:"none,human_review,security_review"`
	Clauses []Clause    `json:"clauses" nullable:"false" doc:"The same, with where each was written."`
}

// Gate is how far a mission's evidence meets its requirements.
type Gate struct {
	Satisfied      bool            `json:"satisfied" doc:"Nothing is still required, though some of it may rest on a report."`
	Provisional    bool            `json:"provisional" doc:"Something rests on a report alone."`
	Passes         bool            `json:"passes" doc:"The check on the pull request passes."`
	Unknown        bool            `json:"unknown,omitempty" doc:"The commit has not been read from GitHub yet, so the lists may lack entries. Ask again."`
	Headline       string          `json:"headline" doc:"What is holding the merge."`
	Requirements   []Requirement   `json:"requirements" nullable:"false"`
	Blockers       []Blocker       `json:"blockers" nullable:"false" doc:"What shuts the gate whatever the requirements say, unless marked as a preview."`
	Contradictions []Contradiction `json:"contradictions" nullable:"false" doc:"Reported passes that CI saw fail on the same commit. One that a push or a later report has replaced stays, with a superseded claim."`
	Exemptions     []Exemption     `json:"exemptions,omitempty" nullable:"false" doc:"What policies would have asked of the change, and did not."`
	WeakenedTests  *WeakenedTests  `json:"weakened_tests,omitempty" doc:"How the change makes its own tests check less. The reviewer is shown this too."`
	Waiver         *Waiver         `json:"waiver,omitempty" doc:"A person's override of the whole gate."`
}

// Requirement is one thing that the change must show.
type Requirement struct {
	Kind     string     `json:"kind" doc:"A kind of evidence, or mission where a person must write a contract."`
	Name     string     `json:"name" doc:"The same in words, such as 'a review by @acme/payments'."`
	Need     Need       `json:"need"`
	State    gate.State `json:"state" enum:"satisfied,provisional,pending,missing,failed"`
	Origins  []string   `json:"origins" nullable:"false" doc:"Each policy, clause or risk band that asks for it."`
	Preview  bool       `json:"preview,omitempty" doc:"It is shown, and not yet enforced."`
	Note     string     `json:"note,omitempty"`
	Evidence []Evidence `json:"evidence,omitempty" nullable:"false" doc:"Up to ten records, those that decide the state first."`
}

// Readiness answers a claim that the implementation is complete.
type Readiness struct {
	MissionID            fact.MissionID `json:"mission_id"`
	Commit               gate.SHA       `json:"commit,omitempty" doc:"The commit that this answer is about. Absent until the branch is pushed."`
	ReadyForPullRequest  bool           `json:"ready_for_pull_request" doc:"Every requirement is met by more than the agent's word, and there is no blocker. CI and reviews often need a pull request first, so follow next_step."`
	StillRequired        []Requirement  `json:"still_required" nullable:"false" doc:"Requirements that are neither satisfied nor provisional."`
	RestingOnYourOwnWord []Requirement  `json:"resting_on_your_own_word" nullable:"false" doc:"Requirements that only a report speaks for."`
	EvidenceGate         Gate           `json:"evidence_gate"`
	Note                 string         `json:"note"`
	Next
}

// Completion is a completion event as it was stored.
type Completion struct {
	Evidence
	Stage  completion.Stage `json:"stage" enum:"plan,build,verify"`
	Repeat bool             `json:"repeat,omitempty" doc:"Its id, or the same progress event, had been seen, so it was ignored. This is the first one's record."`
}

// List is one page of a list.
type List[T any] struct {
	Items      []T    `json:"items" nullable:"false"`
	NextCursor string `json:"next_cursor,omitempty" doc:"Send it as cursor for the next page. Absent on the last."`
}

// AttentionItem is a mission that needs someone's attention.
type AttentionItem struct {
	MissionID   fact.MissionID     `json:"mission_id"`
	Type        gate.AttentionType `json:"type"`
	Disposition gate.Disposition   `json:"disposition"`
	Urgency     int                `json:"urgency"`
	Body        string             `json:"body"`
	Preview     bool               `json:"preview,omitempty" doc:"The gate is in preview here, and holds no merge."`
	URL         string             `json:"url"`
	Repository  string             `json:"repository"`
	PullRequest int                `json:"pull_request,omitempty"`
	Title       string             `json:"title"`
	Since       time.Time          `json:"since"`
}

// NewMission words a view.
func NewMission(view *missions.View) Mission {
	mission := view.Mission
	return Mission{
		ID: mission.ID, URL: view.URL, Repository: view.Repo.FullName(),
		Branch: mission.Branch, PullRequest: mission.Number, Commit: mission.Commit,
		Title: mission.Title, State: view.Summary.State, CreatedAt: mission.CreatedAt,
		Contract: newContract(view.Contract), EvidenceGate: newGate(view.Readiness()), Next: newNext(view),
	}
}

func newContract(clauses []gate.Clause) Contract {
	whole := gate.Contract{Clauses: clauses}
	contract := Contract{Proof: orEmpty(whole.Proof()), Scope: []string{}, Risk: whole.Risk(), Clauses: convert(clauses, newClause)}
	for _, clause := range gate.DistinctClauses(clauses) {
		contract.Scope = append(contract.Scope, clause.Scope...)
	}
	return contract
}

func newGate(readiness missions.Readiness) Gate {
	verdict := readiness.Verdict
	return Gate{
		Satisfied: readiness.Satisfied, Provisional: len(readiness.OwnWord) > 0,
		Passes: readiness.Passes, Unknown: readiness.Unknown, Headline: readiness.Headline,
		Requirements: newRequirements(verdict.Requirements, decidingRecords), Blockers: convert(verdict.Blockers, newBlocker),
		Contradictions: convert(verdict.Contradictions[:min(len(verdict.Contradictions), decidingRecords)], newContradiction),
		Exemptions:     convert(verdict.Exemptions, newExemption), Waiver: newWaiver(verdict.Waiver),
		WeakenedTests: newWeakenedTests(verdict.Tests),
	}
}

func newRequirements(requirements []gate.Requirement, records int) []Requirement {
	worded := make([]Requirement, len(requirements))
	for i := range requirements {
		each := &requirements[i]
		worded[i] = Requirement{
			Kind: string(each.Kind), Name: each.Phrase(), Need: Need(each.Need), State: each.State,
			Origins: report.SayEach(each.Origins),
			Preview: each.Preview, Note: report.Paragraph(each.Note),
			Evidence: convert(each.Evidence[:min(len(each.Evidence), records)], NewEvidence),
		}
		if each.Kind == "" {
			worded[i].Kind = string(each.Need)
		}
	}
	return worded
}

// NewReadiness words a view for an agent that has said it is done.
func NewReadiness(view *missions.View) Readiness {
	readiness := view.Readiness()
	return Readiness{
		MissionID: view.Mission.ID, Commit: view.Mission.Commit, ReadyForPullRequest: readiness.Ready,
		StillRequired: newRequirements(readiness.StillRequired, 0), RestingOnYourOwnWord: newRequirements(readiness.OwnWord, 0),
		EvidenceGate: newGate(readiness), Note: missions.ClaimNote, Next: newNext(view),
	}
}

// NewCompletion words what became of an event.
func NewCompletion(stored missions.Completion) Completion {
	return Completion{Evidence: NewEvidence(stored.Record), Stage: stored.Stage, Repeat: stored.Repeat}
}

// NewAttentionItem words an item of the queue.
func NewAttentionItem(item missions.AttentionItem) AttentionItem {
	mission, why := item.Mission, item.Mission.Attention
	return AttentionItem{
		MissionID: mission.ID, URL: item.URL,
		Type: why.Type, Disposition: why.Disposition, Urgency: why.Urgency, Body: why.Body, Preview: why.Preview,
		Repository: item.Repo.FullName(), PullRequest: mission.Number, Title: mission.Title, Since: mission.ChangedAt,
	}
}

// orEmpty keeps an empty list from being written as null.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

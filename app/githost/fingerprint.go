package githost

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

// fingerprintFields change whenever a verdict may have: updatedAt alone misses CI, access and Madebook's own check.
const fingerprintFields = "number updatedAt headRefOid baseRefName title isDraft labels{totalCount} mergeQueueEntry{headCommit{oid}}" +
	" baseRef" + protectedFields + " opinions:latestOpinionatedReviews(first:20,writersOnly:true){nodes{id state}}" +
	" statusCheckRollup{contexts{checkRunCountsByState{state count}}" +
	" commit{checkSuites(last:50){nodes{status conclusion updatedAt app{databaseId}}} status{contexts{state createdAt}}}}"

type suiteSummary struct {
	Status     string `json:"status"`
	Conclusion string `json:"conclusion"`
	UpdatedAt  string `json:"updatedAt"`
	App        struct {
		DatabaseID int64 `json:"databaseId"`
	} `json:"app"`
}

type pullSummary struct {
	Number      int       `json:"number"`
	UpdatedAt   time.Time `json:"updatedAt"`
	HeadRefOID  gate.SHA  `json:"headRefOid"`
	BaseRefName string    `json:"baseRefName"`
	Title       string    `json:"title"`
	IsDraft     bool      `json:"isDraft"`
	QueueEntry  struct {
		HeadCommit gitObject `json:"headCommit"`
	} `json:"mergeQueueEntry"`
	Stack struct {
		BaseRefName string `json:"baseRefName"`
	} `json:"stack"`
	BaseRef  protection      `json:"baseRef"`
	Labels   json.RawMessage `json:"labels"`
	Opinions json.RawMessage `json:"opinions"`
	Rollup   struct {
		Contexts struct {
			Runs []struct {
				State string `json:"state"`
				Count int    `json:"count"`
			} `json:"checkRunCountsByState"`
		} `json:"contexts"`
		Commit struct {
			Suites connection[suiteSummary] `json:"checkSuites"`
			Status struct {
				Contexts json.RawMessage `json:"contexts"`
			} `json:"status"`
		} `json:"commit"`
	} `json:"statusCheckRollup"`
}

// listed keeps the App's own check apart from the rest, or every verdict would cost the next sweep a read.
func (s *pullSummary) listed(appID int64) fact.ListedPull {
	// An upper layer of a stack keeps its own base while it waits in the queue of the stack's.
	queue := cmp.Or(s.Stack.BaseRefName, s.BaseRefName)
	listed := fact.ListedPull{Number: s.Number, Head: s.HeadRefOID, BaseRef: queue, Group: s.QueueEntry.HeadCommit.OID}
	var suites strings.Builder
	var own suiteSummary
	for _, suite := range s.Rollup.Commit.Suites.Nodes {
		if suite.App.DatabaseID == appID {
			own = suite
		} else {
			suites.WriteString(suite.Status + suite.Conclusion + suite.UpdatedAt)
		}
	}
	runs := map[string]int{}
	for _, counted := range s.Rollup.Contexts.Runs {
		// The App's suite stands as its one run does. Unused, it stays queued, which the App's runs never are.
		if counted.State == cmp.Or(own.Conclusion, own.Status) && own.Status != "QUEUED" {
			counted.Count--
		}
		if counted.Count > 0 {
			runs[counted.State] = counted.Count
		}
	}
	listed.Passing = Conclusion(own.Status, own.Conclusion).Benign()
	listed.Fingerprint = fact.Fingerprint{
		Own: own.Status + own.Conclusion + own.UpdatedAt,
		Others: fact.Digest(
			fmt.Sprint(s.UpdatedAt.Unix(), s.IsDraft, s.BaseRef.protected(), s.BaseRef.Rules.TotalCount, runs),
			string(s.HeadRefOID), s.BaseRefName+s.Stack.BaseRefName, s.Title,
			string(s.Labels), string(s.Opinions), suites.String(), string(s.Rollup.Commit.Status.Contexts),
		),
	}
	return listed
}

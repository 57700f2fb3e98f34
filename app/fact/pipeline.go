package fact

import "github.com/madebook/madebook/gate"

// Manifest lists what an analysis of CI definitions read. It is stored as a blob, whose id then names the analysis.
type Manifest struct {
	// Files has each path that was asked for, with an empty blob id where there is no such file.
	Files map[string]gate.SHA `json:"files"`
	// Unreadable are the paths among them that are binary or too large, or were past the limit on calls.
	Unreadable []string `json:"unreadable,omitempty"`
	// Workflows are the names of the files in the workflows' folder, sorted.
	Workflows []string `json:"workflows,omitempty"`
}

// Pipeline is what has been found out about the CI to expect on a commit. It is read once, and again on a re-check.
type Pipeline struct {
	// Manifest is that of the definitions in the commit itself, which a push or a merge group runs.
	Manifest gate.SHA `json:"manifest,omitempty"`
	// Recent and Disabled are nil until a verdict has needed them.
	Recent   *RecentCI          `json:"recent,omitempty"`
	Disabled *DisabledWorkflows `json:"disabled,omitempty"`
	// Steps are by check run. The list is empty for one whose steps GitHub does not show.
	Steps map[int64][]Step `json:"steps,omitempty"`
}

// Manifests lists the ids of those that the reading names. The purge keeps them, and the files that they name.
func (r *Reading) Manifests() []gate.SHA {
	ids := []gate.SHA{r.Pipeline.Manifest}
	for _, pull := range r.Pulls {
		ids = append(ids, pull.Manifests.Base, pull.Manifests.Merged, pull.Manifests.Default)
	}
	return ids
}

// PullManifests name the definitions of a pull request's base, and those of the change merged into it.
type PullManifests struct {
	Base   gate.SHA `json:"base,omitempty"`
	Merged gate.SHA `json:"merged,omitempty"`
	// Default names those of the default branch, where that is not the base.
	Default gate.SHA `json:"default,omitempty"`
}

// DisabledWorkflows are the workflows that somebody, or GitHub, has switched off.
type DisabledWorkflows struct {
	Paths []string `json:"paths,omitempty"`
}

// RecentCI is what ran on a repository's latest pull requests and commits.
type RecentCI struct {
	// Checks has each check and commit status once. The stored form leaves out the jobs that workflow files define.
	Checks []PostedCheck `json:"checks,omitempty"`
	// Merged counts the merged pull requests among them, and Since is when the oldest commit was made.
	Merged int    `json:"merged,omitempty"`
	Since  Second `json:"since,omitempty"`
	// Withheld is set when GitHub would not show all of it.
	Withheld bool `json:"withheld,omitempty"`
}

// PostedCheck says who posted a check run or a commit status, and under what name.
type PostedCheck struct {
	Name string `json:"name"`
	// App is set for a check run, and Creator for a commit status.
	App     string       `json:"app,omitempty"`
	Creator gate.Account `json:"creator,omitzero"`
	// The rest is set for a check run in a workflow run. OwnFile says that the commit had the workflow's file.
	Workflow string `json:"workflow,omitempty"`
	Path     string `json:"path,omitempty"`
	Trigger  string `json:"trigger,omitempty"`
	OwnFile  bool   `json:"own_file,omitempty"`
}

// Step is one step of a job that has ended.
type Step struct {
	Name      string `json:"name"`
	Succeeded bool   `json:"succeeded,omitempty"`
}

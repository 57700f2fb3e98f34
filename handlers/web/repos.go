package web

import (
	"net/http"
	"slices"

	"github.com/madebook/madebook/app/admin"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/people"
	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/gate"
)

type repoPage struct {
	people.Overview
	Files []policyFile
	// Chosen are the mode, the policies and whatever a file sets, and Defaults the rest.
	Chosen, Defaults []config.Setting
	// Observed is set once CI has been seen here.
	Observed bool
	Pager    pager
}

type policyFile struct {
	Layer     gate.Layer
	Name, URL string
	Commit    gate.SHA
}

func (s *site) repo(v *request) error {
	overview, err := s.people.Overview(v.Context(), v.session, v.repository(), v.query("cursor"))
	if err != nil {
		return err
	}
	page, repo := repoPage{Overview: overview, Pager: v.pager(overview.Missions.Next, "")}, &overview.Repo
	addFiles := func(layer gate.Layer, repository string, source fact.PolicySource) {
		for _, file := range source.Files {
			address := s.settings.WebURL + "/" + repository + "/blob/" + string(source.Commit) + "/" + file.Path
			page.Files = append(page.Files, policyFile{layer, repository + "/" + file.Path, address, source.Commit})
		}
	}
	addFiles(gate.Organisation, repo.Owner+"/"+s.settings.PolicyRepository, repo.Policies.Organisation)
	addFiles(gate.Repository, repo.FullName(), repo.Policies.Repository)
	for _, setting := range overview.Settings {
		if setting.Layer == gate.BuiltIn && setting.Key != "mode" && setting.Key != "policies" {
			page.Defaults = append(page.Defaults, setting)
		} else {
			page.Chosen = append(page.Chosen, setting)
		}
	}
	page.Observed = overview.Setup != nil && slices.ContainsFunc(overview.Setup.Checks, admin.SeenCheck.Counts)
	return render(v.w, http.StatusOK, "repo", v.frame, page)
}

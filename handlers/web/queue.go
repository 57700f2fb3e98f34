package web

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/madebook/madebook/app/people"
	"github.com/madebook/madebook/gate"
)

var sectionTitles = map[people.Section]string{
	people.ToMend:   "Needs you to step in",
	people.ToReview: "Needs your review",
	people.ToShip:   "Ready to ship",
}

type queuePage struct {
	people.QueueRequest
	Repos    []people.VisibleRepo
	Sections []queueSection
	// Mine is set where it shows only what waits for the person.
	Mine     bool
	Tabs     []link
	Pager    pager
	Absences people.Absences
}

type queueSection struct {
	people.QueueSection
	Title string
	// More leads to the rest of a section that is shown beside others.
	More string
}

func (s *site) queue(v *request) error {
	asked := people.QueueRequest{
		Repository: v.query("repository"), Section: people.Section(v.query("show")),
		Disposition: gate.Disposition(v.query("disposition")), Cursor: v.query("cursor"),
	}
	queue, err := s.people.Queue(v.Context(), v.session, asked)
	if err != nil {
		return err
	}
	page := queuePage{QueueRequest: asked, Repos: queue.Repos, Pager: v.pager("", "")}
	if page.Absences, err = s.people.Absences(v.Context(), v.session); err != nil {
		return err
	}
	page.Mine = asked.Section != people.Everything && asked.Disposition == ""
	for _, section := range queue.Sections {
		shown := queueSection{QueueSection: section, Title: sectionTitles[section.Name]}
		if !page.Mine || asked.Section != "" {
			page.Pager = v.pager(section.Next, "")
		} else if section.Next != "" {
			shown.More = v.with("show", string(section.Name))
		}
		page.Sections = append(page.Sections, shown)
	}
	tab := func(text string, current bool, query url.Values) {
		if asked.Repository != "" {
			query.Set("repository", asked.Repository)
		}
		page.Tabs = append(page.Tabs, link{Text: text, URL: strings.TrimSuffix("/?"+query.Encode(), "?"), Current: current})
	}
	tab("Waiting for me", page.Mine, url.Values{})
	tab("All", !page.Mine && asked.Disposition == "", url.Values{"show": {string(people.Everything)}})
	for _, each := range []gate.Disposition{gate.Intervene, gate.Review, gate.Inform} {
		tab(words(each), each == asked.Disposition, url.Values{"disposition": {string(each)}})
	}
	return render(v.w, http.StatusOK, "queue", v.frame, page)
}

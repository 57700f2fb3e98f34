package web

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/madebook/madebook/app/admin"
	"github.com/madebook/madebook/app/people"
)

// refreshWhileExamining is how often the list of repositories refreshes until it is complete, in seconds.
const refreshWhileExamining = "3"

var faultTitles = map[people.Fault]string{
	people.AnyFault: "Anything wrong", people.NotRequired: "Not required", people.NotPinned: "Not pinned",
	people.CIFallsShort: "CI falls short", people.PolicyInvalid: "Invalid policy", people.InPreview: "In preview",
}

// mark is a state in a few words, with its tone and icon.
type mark struct{ Text, Tone, Icon string }

var (
	unknownMark = mark{"Not known", "quiet", "gap"}
	modeMarks   = map[admin.Mode]mark{
		admin.Enforcing:     {"Enforced", "good", "yes"},
		admin.Previewing:    {"Preview", "warn", "eye"},
		admin.InvalidPolicy: {"Invalid policy", "bad", "no"},
	}
	ruleMarks = map[admin.Rule]mark{
		admin.Pinned:          {"Required and pinned", "good", "yes"},
		admin.NotPinned:       {"Required, not pinned", "bad", "alert"},
		admin.PinnedElsewhere: {"Pinned to another App", "bad", "no"},
		admin.NotRequired:     {"Not required", "bad", "no"},
	}
	ciMarks = map[admin.CIState]mark{
		admin.CIMeetsPolicy: {"Meets the policy", "good", "yes"},
		admin.CIFallsShort:  {"Falls short", "warn", "alert"},
		admin.CIUnseen:      {"None seen yet", "quiet", "gap"},
	}
)

type fleetPage struct {
	people.Fleet
	Rows     []fleetRow
	Absences people.Absences
	Tabs     []link
	Pager    pager
}

type fleetRow struct {
	people.RepoRow
	Mode, Rule, CI mark
}

func (s *site) repos(v *request) (err error) {
	var page fleetPage
	if page.Absences, err = s.people.Absences(v.Context(), v.session); err != nil {
		return err
	}
	fault := people.Fault(v.query("fault"))
	if page.Fleet, err = s.people.Fleet(v.Context(), v.session, fault, v.query("cursor")); err != nil {
		return err
	}
	for _, row := range page.Items {
		page.Rows = append(page.Rows, fleetRow{
			RepoRow: row, Mode: cmp.Or(modeMarks[row.Setup.Mode], unknownMark),
			Rule: cmp.Or(ruleMarks[row.Setup.Rule], unknownMark), CI: cmp.Or(ciMarks[row.Setup.CI], unknownMark),
		})
	}
	page.Tabs = []link{{Text: fmt.Sprintf("All (%d)", page.Total), URL: v.with("fault", ""), Current: fault == ""}}
	for _, each := range people.Faults {
		if found := page.WithFault[each]; found > 0 || each == fault || each == people.AnyFault {
			text := fmt.Sprintf("%s (%d)", faultTitles[each], found)
			page.Tabs = append(page.Tabs, link{Text: text, URL: v.with("fault", string(each)), Current: each == fault})
		}
	}
	if page.Unexamined+len(page.Absences.Arriving) > 0 {
		v.w.Header().Set("Refresh", refreshWhileExamining)
	}
	page.Pager = v.pager(page.Next, "")
	return render(v.w, http.StatusOK, "repos", v.frame, page)
}

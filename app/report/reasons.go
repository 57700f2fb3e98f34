package report

import (
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/madebook/madebook/gate"
)

// wording is how one reason is put into words. Its texts may hold the placeholders that fill knows.
type wording struct {
	text string
	// toThem says the same to the person whom it is about, where that differs.
	toThem string
	// remedy and actor are for a blocker's reason: what would lift it, and who must do that.
	remedy string
	actor  Actor
}

type wordings map[gate.ReasonCode]wording

var allWordings = unite(exemptionWordings, layerWordings, policyEditWordings, ciWordings, pipelineWordings,
	peopleWordings, policyWordings, testWordings)

func unite(tables ...wordings) wordings {
	all := wordings{}
	for _, table := range tables {
		maps.Copy(all, table)
	}
	return all
}

// Say puts a reason into plain words, which may hold users' own. It is empty for no reason.
func Say(reason *gate.Reason) string {
	switch {
	case reason == nil:
		return ""
	case reason.Code == gate.Quoted:
		return reason.Name
	default:
		return expand(allWordings[reason.Code].text, reason)
	}
}

// SayToThem words a reason for the person whom it is about: "You opened the pull request."
func SayToThem(reason *gate.Reason) string {
	if reason != nil && allWordings[reason.Code].toThem != "" {
		return expand(allWordings[reason.Code].toThem, reason)
	}
	return Say(reason)
}

// SayEach words several reasons, one by one.
func SayEach(reasons []*gate.Reason) []string {
	sentences := make([]string, len(reasons))
	for i, reason := range reasons {
		sentences[i] = Say(reason)
	}
	return sentences
}

// Paragraph words several reasons as one text.
func Paragraph(reasons []*gate.Reason) string { return strings.Join(SayEach(reasons), " ") }

// Remedy says what would lift a blocker.
func Remedy(blocker gate.Blocker) string {
	if blocker.Reason.Is(gate.Quoted) {
		return blocker.FrozenRemedy
	}
	return expand(allWordings[blocker.Reason.Code].remedy, blocker.Reason)
}

// expand fills in a text's placeholders. The values are not searched for more, so users' words stay as they are.
func expand(text string, reason *gate.Reason) string {
	if !strings.Contains(text, "<") {
		return text
	}
	var out strings.Builder
	for text != "" {
		before, rest, found := strings.Cut(text, "<")
		out.WriteString(before)
		var placeholder string
		if placeholder, text, _ = strings.Cut(rest, ">"); found {
			out.WriteString(fill(placeholder, reason))
		}
	}
	return strings.TrimSpace(out.String())
}

func fill(placeholder string, reason *gate.Reason) string {
	switch placeholder {
	case "name":
		return reason.Name
	case "first":
		return sample(reason.Names, 1)
	case "names":
		return sample(reason.Names, 3)
	case "patterns":
		return sample(reason.Names, 5)
	case "people":
		return gate.Either(reason.People)
	case "among":
		return AmongPeople(reason.People)
	case "commit":
		return reason.Commit.Short()
	case "count":
		return strconv.Itoa(reason.Count)
	case "total":
		return strconv.Itoa(reason.Total)
	case "asked":
		return askedPhrase(reason.Asked)
	case "file":
		if reason.Layer == gate.Organisation {
			return organisationFile
		}
		return "the policy"
	case "cause":
		return Say(reason.Cause)
	default:
		return "<" + placeholder + ">"
	}
}

// askedPhrase leaves out who must review, which the requirement's own name says.
func askedPhrase(asked *gate.Requirement) string {
	switch {
	case asked.Need == gate.NeedCodeOwners:
		return "a code owner's review"
	case !asked.IsReview(), len(asked.AnyOf) > 0:
		return asked.Phrase()
	case asked.Count > 1:
		return fmt.Sprintf("%s by %d people", asked.Kind.Phrase(), asked.Count)
	default:
		return asked.Kind.Phrase()
	}
}

// sample names the first few of many: "a, b and 3 more".
func sample(names []string, most int) string {
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return Enumerate(names, most)
}

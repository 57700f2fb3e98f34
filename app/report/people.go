package report

import (
	"strings"

	"github.com/madebook/madebook/gate"
)

// AmongPeople completes "you are not": "in @acme/payments", "@dana" or "@dana or in @acme/payments".
func AmongPeople(principals []gate.Principal) string {
	names := make([]string, len(principals))
	for i, principal := range principals {
		if names[i] = principal.String(); principal.IsTeam() {
			names[i] = "in " + names[i]
		}
	}
	return strings.Join(names, " or ")
}

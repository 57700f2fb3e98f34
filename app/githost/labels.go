package githost

import (
	"strings"

	"github.com/madebook/madebook/gate"
)

const labellingFields = " labellings:timelineItems(last:100,itemTypes:[LABELED_EVENT])" +
	"{nodes{... on LabeledEvent{label{name} actor" + actorFields + "}}}"

type labelling struct {
	Label label `json:"label"`
	Actor actor `json:"actor"`
}

// labelledBy has every label of the pull request, with whoever put it on last where the timeline says.
func (n *pullNode) labelledBy() map[string]gate.Account {
	accounts := map[string]gate.Account{}
	for _, label := range n.Names.Nodes {
		accounts[strings.ToLower(label.Name)] = gate.Account{}
	}
	for _, event := range n.Labellings.Nodes {
		name := strings.ToLower(event.Label.Name)
		if _, stillOn := accounts[name]; stillOn {
			accounts[name] = event.Actor.account()
		}
	}
	return accounts
}

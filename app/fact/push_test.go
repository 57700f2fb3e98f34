package fact_test

import (
	"slices"
	"testing"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

func TestOfTheAuthorsPushesOnlyThatOfTheHeadIsKept(t *testing.T) {
	t.Parallel()
	author, helper := gate.Account{ID: 1, Login: "ada"}, gate.Account{ID: 2, Login: "ben"}
	pushes := []fact.Push{
		{Before: "a", After: "b", By: author}, {Before: "b", After: "c", By: helper}, {Before: "c", After: "d", By: author},
	}
	var stored fact.Pull
	for _, push := range pushes {
		stored = fact.Pull{Author: author, Head: push.After, Pushes: []fact.Push{push}}.After(stored)
	}
	if !slices.Equal(stored.Pushes, pushes[1:]) {
		t.Errorf("kept %+v", stored.Pushes)
	}
}

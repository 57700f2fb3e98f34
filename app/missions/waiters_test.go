package missions

import (
	"testing"

	"github.com/madebook/madebook/app/apperr"
	"github.com/madebook/madebook/app/fact"
)

func TestWaitersAreCappedForEachTokenAndInAll(t *testing.T) {
	w := newWaiters(nil)
	var leave func()
	fill := func(token fact.TokenID) (admitted int) {
		for ; ; admitted++ {
			next, err := w.admit(token)
			if err != nil {
				if apperr.CodeOf(err) != apperr.Busy {
					t.Fatal(err)
				}
				return admitted
			}
			leave = next
		}
	}
	if got := fill("a"); got != MaxWaitersPerToken {
		t.Errorf("one token took %d places", got)
	}
	if got := fill("b") + fill("c") + fill("d"); got != MaxWaiters-MaxWaitersPerToken {
		t.Errorf("the others took %d places", got)
	}
	leave()
	if got := fill("e"); got != 1 {
		t.Errorf("a waiter that left made room for %d", got)
	}
}

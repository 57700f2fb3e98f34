package simulation

import (
	"flag"
	"fmt"
	"os"
	"testing"
	"testing/synctest"

	"github.com/rcrowley/go-metrics"

	"github.com/madebook/madebook/app/store/storetest"
)

var (
	histories = flag.Int("histories", usualHistories(), "how many histories to play")
	firstSeed = flag.Uint64("seed", 7, "the seed of the first history; the others follow it")
)

// A history is several storms, with a calm after each. In one long storm, later news would repair a verdict before it was judged.
const (
	stormsEach = 6
	eventsEach = 14
)

// enoughHistories is how many it takes for some gate to be sure to open.
const enoughHistories = 6

// usualHistories keeps the test to a few seconds. A history takes several times as long on PostgreSQL.
func usualHistories() int {
	if os.Getenv(storetest.PostgresVariable) != "" {
		return 2
	}
	return enoughHistories
}

func TestNeverWronglyGreenAndNeverStuck(t *testing.T) {
	// go-metrics starts one goroutine for the whole process, which must not belong to a bubble.
	metrics.NewMeter().Stop()
	var played, heads, groups, recorded, overrides int
	for seed := *firstSeed; seed < *firstSeed+uint64(*histories); seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				h := newHistory(t, seed)
				for i := 0; i < stormsEach && !t.Failed(); i++ {
					h.storm()
					for range eventsEach {
						h.advance()
					}
					h.partingShot()
					h.calm()
					h.checkEndings()
					h.settleOverrides()
				}
				overrides += len(h.overrides)
				recorded += h.checkRecords()
				onHeads, onGroups := h.checkOpenings()
				played, heads, groups = played+1, heads+onHeads, groups+onGroups
			})
		})
	}
	t.Logf("%d histories, in which a head turned green %d times and a merge group %d times", played, heads, groups)
	t.Logf("%d overrides were given", overrides)
	t.Logf("%d commits had exactly one record each", recorded)
	if played >= enoughHistories && heads == 0 {
		t.Error("no gate ever opened, so these histories prove nothing")
	}
}

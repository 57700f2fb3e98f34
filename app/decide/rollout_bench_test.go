package decide_test

import (
	"fmt"
	"testing"

	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/fact"
)

// BenchmarkUnderAFloor is the dearest way to read CI: three times, because each layer has settings of its own.
func BenchmarkUnderAFloor(b *testing.B) {
	for _, checks := range []int{20, 250} {
		b.Run(fmt.Sprint("checks=", checks), func(b *testing.B) {
			p, tests := newPull(b, ""), everyChange("require_unit_test: true, require_all_checks: true")
			p.layer(b, tests, tests+"checks: {kinds: {name: verify, kind: unit_test}, ignore: flaky}")
			jobs := make([]string, checks)
			for i := range jobs {
				jobs[i] = fmt.Sprintf("test (%d)=success", i)
			}
			p.workflow("CI", onPull, fact.Success, jobs...)
			for b.Loop() {
				if decision := decide.Pull(p.Facts); !decision.Verdict.Passes() {
					b.Fatal(decision.Verdict.Outcome)
				}
			}
		})
	}
}

func BenchmarkKeptApproval(b *testing.B) {
	for _, files := range []int{12, 3000} {
		b.Run(fmt.Sprint("files=", files), func(b *testing.B) {
			p := newPull(b, everyChange("when: {paths: payments/}, require_human_review: {until: paths_change}")+"  - {name: Rest}")
			before, now := map[string]string{"payments/card.go": "a"}, map[string]string{"payments/card.go": "a"}
			for i := range files - 1 {
				path := fmt.Sprintf("src/part%d/file%d.go", i%50, i)
				before[path], now[path] = "a", "b"
			}
			p.review(guard, fact.Approved).Commit = earlier
			p.Seen[fact.DiffKey{Number: 7, Head: earlier, BaseRef: "main"}] = patched(nil, before)
			size := p.Diff.Size
			p.Diff = patched(p.Diff.Commits, now)
			p.Diff.Size = size
			for b.Loop() {
				if decision := decide.Pull(p.Facts); !decision.Verdict.Passes() {
					b.Fatal(decision.Verdict.Outcome)
				}
			}
		})
	}
}

package audit_test

import (
	"io"
	"testing"
	"time"

	"github.com/madebook/madebook/app/audit"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/app/store/storetest"
)

// BenchmarkAudit audits every record of a filled database, which are signed. Nine missions in ten have one.
//
//	MADEBOOK_BENCH_MISSIONS=111112 go test ./app/audit -run - -bench Audit -benchtime 1x
func BenchmarkAudit(b *testing.B) {
	filled := storetest.Fill(b)
	facts, err := store.Open(b.Context(), filled.URL, time.Now)
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = facts.Close() })
	keys, layout := audit.NewKeys(storetest.Key.Public()), audit.HTML()
	for b.Loop() {
		report, err := audit.Audit(b.Context(), facts, audit.Selection{Scope: storetest.Owner}, keys, func(found []audit.Exception) error {
			return layout.Change(io.Discard, found)
		})
		if err != nil || report.Changes != len(filled.Shipped) {
			b.Fatalf("%d of %d records were audited: %v", report.Changes, len(filled.Shipped), err)
		}
		b.ReportMetric(float64(report.Changes), "records")
	}
}

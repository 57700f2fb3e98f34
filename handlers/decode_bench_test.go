package handlers

import (
	"encoding/json"
	"fmt"
	"testing"

	fastjson "github.com/segmentio/encoding/json"
)

// BenchmarkDecodeWebhook compares the two JSON decoders on a check_run webhook of the usual size, about 12 kB.
// Most of that is links which Madebook skips. A pull request's life has about 120 webhooks.
func BenchmarkDecodeWebhook(b *testing.B) {
	withLinks := func(count int, fields map[string]any) map[string]any {
		for i := range count {
			fields[fmt.Sprintf("link_%d_url", i)] = fmt.Sprintf("https://github.example/repos/acme/shop/things/%d{/number}", i)
		}
		return fields
	}
	user := withLinks(14, map[string]any{"id": 1, "login": "acme", "type": "Organization"})
	payload, err := json.Marshal(map[string]any{
		"action": "completed", "sender": user, "organization": user, "installation": map[string]any{"id": 1},
		"repository": withLinks(70, map[string]any{"id": 1, "name": "shop", "owner": user}),
		"check_run":  withLinks(30, map[string]any{"id": 1, "name": "test", "app": map[string]any{"id": 1, "owner": user}}),
	})
	if err != nil {
		b.Fatal(err)
	}
	for name, decode := range map[string]func([]byte, any) error{"standard": json.Unmarshal, "segmentio": fastjson.Unmarshal} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(payload)))
			for b.Loop() {
				var event checkRunEvent
				if err := decode(payload, &event); err != nil || event.CheckRun.ID != 1 {
					b.Fatal(err)
				}
			}
		})
	}
}

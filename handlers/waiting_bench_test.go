package handlers_test

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/store/storetest"
)

// BenchmarkAgentsWaiting times other calls while 1,000 agents wait, each on a mission and a connection of its own.
// The memory is all that Go has from the system, so it includes the clients.
func BenchmarkAgentsWaiting(b *testing.B) {
	const headers = " HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nAccept: application/json\r\nContent-Type: application/json\r\n"
	b.Run("rest", func(b *testing.B) {
		benchWaiting(b, func(secret string, id fact.MissionID) string {
			return fmt.Sprintf("GET /api/v1/missions/%s?wait=50"+headers+"\r\n", id, secret)
		})
	})
	b.Run("mcp", func(b *testing.B) {
		benchWaiting(b, func(secret string, id fact.MissionID) string {
			body := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"madebook_get_mission","arguments":{"mission_id":%q,"wait":50}}}`, id)
			return fmt.Sprintf("POST /mcp"+headers+"Content-Length: %d\r\n\r\n%s", secret, len(body), body)
		})
	})
}

func benchWaiting(b *testing.B, request func(secret string, id fact.MissionID) string) {
	const agents = 1000
	if os.Getenv(storetest.MissionsVariable) == "" {
		b.Setenv(storetest.MissionsVariable, "10000")
	}
	bench := newAgentBench(b)
	debug.FreeOSMemory()
	secret := bench.secret(b, storetest.Owner)
	// The server closes only once every call has been answered.
	b.Cleanup(bench.madebook.Missions.StopWaiting)
	for i := range agents {
		connection, err := net.Dial("tcp", strings.TrimPrefix(bench.address, "http://"))
		if err != nil {
			b.Fatal(err)
		}
		b.Cleanup(func() { _ = connection.Close() })
		go keepWaiting(connection, request(secret, bench.Open[i%len(bench.Open)].ID))
	}
	for deadline := time.Now().Add(time.Minute); bench.madebook.Missions.Waiting() < agents; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.Fatalf("only %d are waiting", bench.madebook.Missions.Waiting())
		}
	}
	for _, call := range []struct{ name, route, body string }{
		{"mission", "GET /api/v1/missions/{id}", ""},
		{"report", "POST /api/v1/missions/{id}/evidence", `{"kind":"lint","label":"vet","status":"passed"}`},
		{"attention", "GET /api/v1/attention", ""},
	} {
		b.Run(call.name, func(b *testing.B) {
			bench.time(b, secret, func() (string, string) {
				return strings.ReplaceAll(call.route, "{id}", string(bench.Open[rand.IntN(len(bench.Open))].ID)), call.body
			})
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(memory.Sys-memory.HeapReleased)/1e6, "MB")
			b.ReportMetric(float64(bench.madebook.Missions.Waiting()), "waiting")
		})
	}
}

// keepWaiting sends the request again whenever it is answered, until the connection closes.
func keepWaiting(connection net.Conn, request string) {
	for answers := bufio.NewReaderSize(connection, 256); ; {
		if _, err := connection.Write([]byte(request)); err != nil {
			return
		}
		response, err := http.ReadResponse(answers, nil)
		if err != nil || response.Body.Close() != nil {
			return
		}
	}
}

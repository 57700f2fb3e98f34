package mcp_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/handlers/mcp"
	"github.com/madebook/madebook/handlers/servertest"
)

func TestOnlyTheServersOwnOriginIsAdmitted(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, func(_ *servertest.World, settings *config.Server) {
		settings.PublicURL = "https://Madebook.example.com"
	})
	secret := s.Agent().Secret
	for origin, want := range map[string]int{
		"":                                 http.StatusOK,
		"https://madebook.example.com":     http.StatusOK,
		"https://madebook.example.com:443": http.StatusOK,
		"http://madebook.example.com":      http.StatusForbidden,
		"https://other.example.com":        http.StatusForbidden,
		"null":                             http.StatusForbidden,
		s.URL:                              http.StatusForbidden,
	} {
		header := http.Header{
			"Authorization": {"Bearer " + secret}, "Content-Type": {"application/json"}, "Accept": {"application/json"},
		}
		if origin != "" {
			header.Set("Origin", origin)
		}
		list := strings.NewReader(`{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}`)
		if status, body := s.Do(http.MethodPost, mcp.Path, header, list); status != want {
			t.Errorf("the origin %q was answered %d, want %d: %.200s", origin, status, want, body)
		}
	}
}

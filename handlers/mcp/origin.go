package mcp

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"

	"github.com/madebook/madebook/handlers/wire"
)

// checkOrigin refuses a request that a page on another site had a browser send, as the protocol requires. It compares
// with the public address and not the Host header, which agrees with Origin under DNS rebinding.
// https://modelcontextprotocol.io/specification/2025-11-25/basic/transports#security-warning
func checkOrigin(publicURL string, next http.Handler) http.Handler {
	own := originOf(publicURL)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for _, sent := range r.Header.Values("Origin") {
			if origin := originOf(sent); origin == "" || origin != own {
				wire.WriteProblem(w, wire.NewProblem(http.StatusForbidden,
					"The Origin header names another site. Send none, or this server's public address."))
				return
			}
		}
		next.ServeHTTP(w, r)
	})
}

// originOf is an address's scheme, host and port; empty if it has no host.
func originOf(address string) string {
	parsed, err := url.Parse(strings.ToLower(address))
	if err != nil || parsed.Host == "" {
		return ""
	}
	defaultPort := map[string]string{"http": "80", "https": "443"}[parsed.Scheme]
	return parsed.Scheme + "://" + parsed.Hostname() + ":" + cmp.Or(parsed.Port(), defaultPort)
}

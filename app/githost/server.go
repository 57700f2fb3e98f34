package githost

import (
	"fmt"
	"net/http"
	"regexp"
	"strconv"
)

// Server is which GitHub answers. The zero value is github.com or ghe.com, which have every field.
type Server struct{ Major, Minor int }

// OldestServer is the oldest Enterprise Server that Madebook supports.
var OldestServer = Server{3, 17}

// IsEnterprise reports whether it is an Enterprise Server.
func (s Server) IsEnterprise() bool { return s != Server{} }

// OlderThan reports whether it is an Enterprise Server from before another.
func (s Server) OlderThan(other Server) bool {
	if s.Major != other.Major {
		return s.IsEnterprise() && s.Major < other.Major
	}
	return s.Minor < other.Minor
}

func (s Server) String() string { return fmt.Sprintf("%d.%d", s.Major, s.Minor) }

// One unknown field fails a whole query, so each that some server lacks is asked for through a method here.

func (s Server) hasRunAttempt() bool { return !s.OlderThan(Server{3, 22}) }

func (s Server) runAttemptField() string {
	if s.hasRunAttempt() {
		return " runAttempt"
	}
	return ""
}

// stackField is empty for every Enterprise Server, since none is known to have stacked pull requests.
func (s Server) stackField() string {
	if s.IsEnterprise() {
		return ""
	}
	return " stack{baseRefName}"
}

var serverVersion = regexp.MustCompile(`(\d{1,4})\.(\d{1,4})`)

// recordServer reads the header that an Enterprise Server sends with every answer.
func (q *quota) recordServer(header http.Header) {
	text := header.Get("X-GitHub-Enterprise-Version")
	if text == "" {
		return
	}
	if version := serverVersion.FindStringSubmatch(text); version != nil {
		// The pattern allows only digits, and few enough.
		major, _ := strconv.Atoi(version[1])
		minor, _ := strconv.Atoi(version[2])
		q.server.Store(&Server{major, minor})
	}
}

// Server is what the answers to this client have shown so far.
func (c *Client) Server() Server {
	if server := c.quota.server.Load(); server != nil {
		return *server
	}
	return Server{}
}

// forServer runs a read that is written for the server. The answer to a client's first call may be the
// first to say which that is, and the read is then made again.
func forServer[T any](c *Client, read func(Server) (T, error)) (T, error) {
	assumed := c.Server()
	result, err := read(assumed)
	if actual := c.Server(); actual != assumed {
		return read(actual)
	}
	return result, err
}

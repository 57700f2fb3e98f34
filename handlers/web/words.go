package web

import (
	"fmt"
	"html/template"
	"strconv"
	"strings"
	"time"

	"github.com/madebook/madebook/app/people"
)

// icons names the shape that goes with each state, source, disposition and health.
var icons = map[string]string{
	"success": "yes", "satisfied": "yes", "ready_to_ship": "yes", "active": "yes",
	"failure": "no", "failed": "no", "abandoned": "no", "revoked": "no",
	"in_progress": "clock", "pending": "clock", "verifying": "clock", "expired": "clock",
	"action_required": "alert", "intervene": "alert",
	"provisional": "speech", "reported": "speech", "observed": "eye", "attested": "pen",
	"ok": "yes", "warning": "alert", "problem": "no", "unknown": "alert", "invalid_work": "no",
	"help_requested": "speech", "cannot_pass": "no", "blocked": "no", "merge_queue_failed": "no",
	"review": "pen", "inform": "info", "shipped": "merge",
}

// purposes says what each of the App's permissions is for.
var purposes = map[string]string{
	"checks":        "to see CI's results and post its own check",
	"actions":       "to see which workflows are still running",
	"contents":      "for the policy, CODEOWNERS and a change's commits",
	"issues":        "for contracts in the issues that a pull request closes",
	"members":       "to know who is in the teams that a policy names",
	"merge_queues":  "to gate merge groups",
	"metadata":      "to know who has write access",
	"pull_requests": "for their files and reviews",
	"statuses":      "for CI that posts commit statuses",
}

// icon and words take any of the vocabulary's string types, since a template cannot call a generic function.
func icon(value any) string {
	if name, found := icons[fmt.Sprint(value)]; found {
		return name
	}
	return "gap"
}

// words turns "ready_to_ship" into "Ready to ship".
func words(value any) string {
	switch text := strings.ReplaceAll(fmt.Sprint(value), "_", " "); text {
	case "":
		return ""
	case "codebook":
		return "CodeBook"
	default:
		return strings.ToUpper(text[:1]) + text[1:]
	}
}

func date(at time.Time) string { return at.UTC().Format("2 Jan 2006 at 15:04 UTC") }

func ago(age time.Duration, at time.Time) string {
	const day = 24 * time.Hour
	switch {
	case age < time.Minute:
		return "just now"
	case age < time.Hour:
		return plural(int(age/time.Minute), "minute") + " ago"
	case age < day:
		return plural(int(age/time.Hour), "hour") + " ago"
	case age < 30*day:
		return plural(int(age/day), "day") + " ago"
	default:
		return "on " + at.UTC().Format("2 Jan 2006")
	}
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// interval writes "5m0s" as "5 minutes".
func interval(every time.Duration) string {
	if every%time.Minute == 0 {
		return strings.TrimPrefix(plural(int(every/time.Minute), "minute"), "1 ")
	}
	return strings.TrimPrefix(plural(int(every/time.Second), "second"), "1 ")
}

func count(waiting int) string {
	if waiting >= people.MaxCounted {
		return strconv.Itoa(people.MaxCounted-1) + "+"
	}
	return strconv.Itoa(waiting)
}

// ticked shows what a message has between backticks as code. Every part is escaped.
func ticked(message string) template.HTML {
	parts := strings.Split(template.HTMLEscapeString(message), "`")
	if len(parts)%2 == 0 {
		return template.HTML(template.HTMLEscapeString(message)) //nolint:gosec // escaped
	}
	for i := 1; i < len(parts); i += 2 {
		parts[i] = "<code>" + parts[i] + "</code>"
	}
	return template.HTML(strings.Join(parts, "")) //nolint:gosec // escaped
}

func isWeb(address string) bool {
	return strings.HasPrefix(address, "https://") || strings.HasPrefix(address, "http://")
}

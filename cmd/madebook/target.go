package main

import (
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/madebook/madebook/config"
)

// target is an account, a repository or a pull request, as a person named it.
type target struct {
	owner, name string
	number      int
}

var targetForm = regexp.MustCompile(`^@?([\w-]+)(?:/([\w.-]+?)(?:\.git)?(?:(?:#|/pull/)([1-9]\d{0,8})(?:/.*)?)?)?/?$`)

// parseTarget reads OWNER, OWNER/REPO, OWNER/REPO#N, or the address of any of them on that GitHub.
func parseTarget(text string, github config.GitHub) (target, error) {
	text = strings.TrimSpace(text)
	// No account's name has a dot or a colon, so this is an address, with or without its scheme.
	if first, _, _ := strings.Cut(text, "/"); strings.ContainsAny(first, ".:") {
		var err error
		if text, err = pathOnGitHub(text, github); err != nil {
			return target{}, err
		}
	}
	parts := targetForm.FindStringSubmatch(text)
	if parts == nil || onlyDots(parts[2]) {
		return target{}, fmt.Errorf("%q is not OWNER, OWNER/REPO or OWNER/REPO#NUMBER", text)
	}
	number, _ := strconv.Atoi(parts[3]) // It is 0 where there is none.
	return target{parts[1], parts[2], number}, nil
}

func onlyDots(name string) bool { return name != "" && strings.Trim(name, ".") == "" }

// pathOnGitHub is what follows that GitHub's own address, with any #NUMBER.
func pathOnGitHub(text string, github config.GitHub) (string, error) {
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	address, err := url.Parse(text)
	if err != nil {
		return "", fmt.Errorf("that is not an address on GitHub: %w", err)
	}
	web, err := url.Parse(github.WebURL)
	// An Enterprise Server's pages are on its API's host, which may be all that is set.
	onAPIHost := strings.HasPrefix(strings.ToLower(github.RESTURL)+"/", strings.ToLower(address.Scheme+"://"+address.Host)+"/")
	onWebHost := err == nil && strings.EqualFold(strings.TrimPrefix(address.Host, "www."), web.Host)
	if known := onAPIHost || onWebHost; err != nil || !known {
		return "", fmt.Errorf("that address is on %q, but GITHUB_WEB_URL is %s. "+
			"Nothing was sent; set GITHUB_WEB_URL if that is your GitHub", address.Host, github.WebURL)
	}
	path := strings.TrimPrefix(address.Path, web.Path+"/")
	if _, err := strconv.Atoi(address.Fragment); err == nil {
		path += "#" + address.Fragment
	}
	return path, nil
}

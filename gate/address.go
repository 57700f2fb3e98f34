package gate

import "net/url"

// ParseWebAddress accepts an http or https URL that has a host, and no user name or password.
func ParseWebAddress(text string) (*url.URL, bool) {
	address, err := url.Parse(text)
	if err != nil {
		return nil, false
	}
	web := address.Scheme == "http" || address.Scheme == "https"
	if !web || address.Host == "" || address.User != nil {
		return nil, false
	}
	return address, true
}

package fact

import "regexp"

var scopeForm = regexp.MustCompile(`^[\w-]{1,100}(/[\w.-]{1,100})?$`)

// Valid reports whether a scope has the form OWNER or OWNER/REPO.
func (s Scope) Valid() bool { return scopeForm.MatchString(string(s)) }

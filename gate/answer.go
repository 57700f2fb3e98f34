package gate

// Answer is a yes or no that GitHub may not have given.
type Answer int

// The answers. Unknown always counts against the change.
const (
	Unknown Answer = iota
	No
	Yes
)

func yesIf(condition bool) Answer {
	if condition {
		return Yes
	}
	return No
}

// unknownIf is Yes unless there is doubt.
func unknownIf(doubt bool) Answer {
	if doubt {
		return Unknown
	}
	return Yes
}

func (a Answer) and(other Answer) Answer {
	if a == Yes || other == No {
		return other
	}
	return a
}

func (a Answer) or(other Answer) Answer {
	if a == No || other == Yes {
		return other
	}
	return a
}

// is answers whether a is the wanted one of yes and no.
func (a Answer) is(wanted bool) Answer {
	if a == Unknown {
		return Unknown
	}
	return yesIf(a == yesIf(wanted))
}

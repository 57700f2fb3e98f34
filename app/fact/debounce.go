package fact

// Debounce says whether an event may wait for more of its kind before the gate is decided again.
type Debounce int

// The kinds of event.
const (
	// Immediate events can change any verdict.
	Immediate Debounce = iota
	// CIStarted is a job that has begun. It cannot change a check that is already in progress.
	CIStarted
	// CIPassed is a job that passed. While its workflow is still running, it cannot end a failure either.
	CIPassed
)

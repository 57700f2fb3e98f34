package gate

// MissionState is how far a mission has come.
type MissionState string

// The states of a mission.
const (
	Implementing MissionState = "implementing"
	Verifying    MissionState = "verifying"
	ReadyToShip  MissionState = "ready_to_ship"
	Shipped      MissionState = "shipped"
	Abandoned    MissionState = "abandoned"
)

// Ended reports whether the mission's pull request is merged or closed.
func (s MissionState) Ended() bool { return s == Shipped || s == Abandoned }

// AttentionType is why a mission is in the attention queue.
type AttentionType string

// The types of attention item.
const (
	EvidenceMissing AttentionType = "evidence_missing"
	ReadyForShip    AttentionType = "ready_to_ship"
	InvalidWork     AttentionType = "invalid_work"
	HelpWanted      AttentionType = "help_requested"
	// CannotPass is a gate that its policy, a missing team or a missing permission holds shut.
	CannotPass  AttentionType = "cannot_pass"
	Blocked     AttentionType = "blocked"
	QueueFailed AttentionType = "merge_queue_failed"
)

// Disposition is what an attention item asks of its reader.
type Disposition string

// The dispositions.
const (
	Intervene Disposition = "intervene"
	Review    Disposition = "review"
	Inform    Disposition = "inform"
)

// Attention is a mission's place in the attention queue. The zero value is no item.
type Attention struct {
	Type        AttentionType
	Disposition Disposition
	Urgency     int
	Body        string
	// Preview is set where the gate is not enforced.
	Preview bool
}

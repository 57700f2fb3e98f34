package fact

// FileChange is one changed file. Before is empty for a new file, and After for a deleted one.
type FileChange struct {
	Before, After string
}

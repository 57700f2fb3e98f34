package fact

// Feedback is what CI or a reviewer wrote about a change. It is read when an agent asks, is never
// stored, and bears on no verdict. Anyone who can run CI or review chose its words.
type Feedback struct {
	// Title and Text are a check run's title and summary, a status's description, or a review's body.
	Title, Text string
	// FailedSteps are the names of the steps of an Actions job that failed.
	FailedSteps []string
	// Annotations are a check run's, or a review's comments on lines.
	Annotations []Annotation
	// MoreAnnotations counts those that were left out.
	MoreAnnotations int
}

// Annotation is a remark on a line of a file.
type Annotation struct {
	Path string
	// Line is 0 for a remark on the whole file.
	Line int
	// Level is failure, warning or notice; empty for a review's comment.
	Level          string
	Title, Message string
}

package policy

// CheckPattern accepts a path pattern as a policy would. The owner, such as "the webhook", is for the error.
func CheckPattern(owner, pattern string) error { return checkPattern(owner, pattern) }

// Covers reports whether any of some patterns, read as a policy's are, names a path.
func Covers(patterns []string, path string) bool { return covers(patterns, path) }

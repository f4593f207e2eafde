package repo

// FileQuery chooses files at any depth of a folder, in the order of their paths.
type FileQuery struct {
	Folder string
	// Extensions are in lower case, and match in any.
	Extensions         []string
	MaxFiles, MaxBytes int
}

// File is a file of a commit. Content is empty when Size is more than was asked for.
type File struct {
	Path, ID string
	Size     int
	Content  []byte
}

// NotesRef holds the notes that Interlock writes on commits.
const NotesRef = "refs/notes/interlock"

// NoteLine is one line of a commit's note. It replaces the line that has the same Key.
type NoteLine struct {
	Commit    CommitID
	Key, Text string
}

package pipeline

import (
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/text"
)

// Where pipelines are, and how many.
const (
	Folder       = ".interlock"
	MaxFiles     = 32
	MaxFileBytes = 16 << 10
	maxPathBytes = 255
)

// Wanted chooses the files that ReadAll needs. It takes one too many, so that the limit can be reported.
func Wanted() repo.FileQuery {
	return repo.FileQuery{Folder: Folder, Extensions: []string{".yml", ".yaml"}, MaxFiles: MaxFiles + 1, MaxBytes: MaxFileBytes}
}

// Reading is what one file turned out to be: a Definition, or a Problem.
type Reading struct {
	File, Name string
	// Digest is the definition's, or the broken file's.
	Digest     string
	Definition Definition
	Problem    string
	// Commit is the one that a Problem is reported on.
	Commit repo.CommitID
}

// ReadAll reads each file by itself, so that one which is broken stops no other.
func ReadAll(files []repo.File, events []string) []Reading {
	readings, taken := make([]Reading, len(files)), map[string]string{}
	for i, file := range files {
		base := path.Base(file.Path)
		r := Reading{File: text.Clip(file.Path, maxPathBytes), Name: strings.TrimSuffix(base, path.Ext(base))}
		if r.File != file.Path {
			// Two paths may be clipped to the same text.
			r.File += fmt.Sprintf(" (%d)", i+1)
		}
		err := text.CheckName("pipeline", r.Name)
		switch {
		case err != nil:
			r.Name = text.Clip(r.Name, text.MaxNameBytes)
		case i >= MaxFiles:
			err = fmt.Errorf("there are more than %d pipelines, so this file and those after it are left out", MaxFiles)
		case taken[r.Name] != "":
			err = fmt.Errorf("%s has the same name", taken[r.Name])
		case file.Size > MaxFileBytes:
			err = fmt.Errorf("the pipeline is %d bytes long, and the limit is %d", file.Size, MaxFileBytes)
		default:
			taken[r.Name] = r.File
			r.Definition, err = Parse(file.Content, events)
		}
		if r.Digest = r.Definition.Digest(); err != nil {
			r.Definition, r.Digest, r.Problem = Definition{}, file.ID, text.Clip(withHint(err), text.MaxReasonBytes)
		}
		readings[i] = r
	}
	return readings
}

func withHint(err error) string {
	if known, ok := errors.AsType[*fault.Error](err); ok && known.Hint != "" {
		return known.Message + " (try: " + known.Hint + ")"
	}
	return err.Error()
}

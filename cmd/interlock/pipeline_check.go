package main

import (
	"context"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/pipeline"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/repository"
	"github.com/interlock-mq/interlock/domain/text"
)

// checkedFile has a definition in the form that pipeline.defined gives it, or a problem.
type checkedFile struct {
	File       string               `json:"file"`
	Definition *pipeline.Definition `json:"definition"`
	Problem    *string              `json:"problem"`
}

func (a *app) pipelineCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "check",
		Short:   "Read pipelines' files as the server would",
		Long:    "Read pipelines' files as the server would, and exit 1 if one is broken. It needs no server, so it can be a queue's check.",
		Example: "interlock pipeline check .interlock/*.yml",
	}
	return a.define(cmd, []operand{operand{name: "FILE", isPath: true}.many()}, func(_ context.Context, paths []string) error {
		files := make([]repo.File, len(paths))
		for i, path := range paths {
			var err error
			if files[i], err = readPipelineFile(path); err != nil {
				return fault.New(fault.InvalidArgument, "%v", err)
			}
		}
		var broken []error
		checked := mapped(pipeline.ReadAll(files, repository.Triggers()), func(r pipeline.Reading) checkedFile {
			if r.Problem == "" {
				return checkedFile{File: r.File, Definition: &r.Definition}
			}
			broken = append(broken, fault.New(fault.InvalidArgument, "%s: %s", r.File, r.Problem))
			return checkedFile{File: r.File, Problem: &r.Problem}
		})
		return several(append(broken, console.Print(a.out, checked, func(page *console.Page) {
			page.Line("Read %s, and found %d broken.", text.Count(len(checked), "file"), len(broken))
		}))...)
	})
}

func readPipelineFile(path string) (repo.File, error) {
	opened, err := os.Open(path)
	if err != nil {
		return repo.File{}, err
	}
	defer opened.Close() //nolint:errcheck // It is only read.
	content, err := io.ReadAll(io.LimitReader(opened, pipeline.MaxFileBytes+1))
	file := repo.File{Path: path, Size: len(content), Content: content}
	if info, err := opened.Stat(); err == nil {
		file.Size = max(file.Size, int(info.Size()))
	}
	return file, err
}

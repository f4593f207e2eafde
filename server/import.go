package server

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/eventstore/archive"
	"github.com/interlock-mq/interlock/server/datadir"
)

// importMark is a file in the data folder while an import has not ended. A server that appended to half a history
// would act on a queue's past, and make the rest impossible to import.
const importMark = "importing"

// ImportLog fills the log that a server with this config would use. It fails if that server is running, and keeps it
// from starting until an import has ended.
func ImportLog(ctx context.Context, config Config, file io.ReadSeeker, report archive.Reporter) (archive.Summary, error) {
	opened, err := openStores(ctx, config, alone)
	if err != nil {
		return archive.Summary{}, err
	}
	defer opened.close()
	resumed := checkNoImport(opened.dir) != nil
	if err := os.WriteFile(opened.dir.Path(importMark), nil, 0o600); err != nil {
		return archive.Summary{}, err
	}
	summary, err := archive.Import(ctx, opened.log, file, report)
	refused := errors.Is(err, archive.ErrDamaged) || errors.Is(err, archive.ErrCutOff) || errors.Is(err, archive.ErrOtherHistory)
	if err == nil || refused && !resumed {
		err = errors.Join(err, os.Remove(opened.dir.Path(importMark)))
	}
	return summary, err
}

func checkNoImport(dir datadir.Dir) error {
	if _, err := os.Stat(dir.Path(importMark)); err != nil {
		return nil
	}
	return fault.New(fault.FailedPrecondition, "an import of the event log was begun and has not ended").
		Try("run interlock log import again; to give it up and serve another log, delete %s", dir.Path(importMark))
}

package server

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"os"

	"github.com/sourcegraph/conc"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/server/backup"
	"github.com/interlock-mq/interlock/server/datadir"
)

// streamTables sends the ordinary tables, for "interlock backup". Secrets go sealed, and no key ever does.
func (s *server) streamTables(w http.ResponseWriter, r *http.Request, caller access.Caller) {
	if err := caller.Require(access.AdministerSite); err != nil {
		s.refuse(w, err)
		return
	}
	w.Header().Set("Content-Type", "application/jsonl")
	beginStream(w)
	s.abortOn(r, backup.DumpTables(r.Context(), s.pool, s.log, w))
}

// ReadStores is ReadLog for the database too.
func ReadStores(ctx context.Context, config Config) (source backup.Source, release func(), err error) {
	s := &stores{}
	if err = s.readDatabase(ctx, config); err == nil && config.EventstoreURL != "" {
		err = s.useEventStore(config)
	}
	if err == nil {
		// Half a history would pass for a whole one, and take the place of the backup that it came from.
		err = cmp.Or(checkNoImport(datadir.Dir(config.DataDir)), checkNoRestore(ctx, s.pool))
	}
	if err != nil {
		s.close()
		return source, nil, err
	}
	var dumping conc.WaitGroup
	s.closers = append(s.closers, dumping.Wait)
	return backup.Source{Log: s.log, Tables: func(ctx context.Context) (io.ReadCloser, error) {
		tables, dumped := io.Pipe()
		dumping.Go(func() { dumped.CloseWithError(backup.DumpTables(ctx, s.pool, s.log, dumped)) })
		return tables, nil
	}}, s.close, nil
}

// ReadKeys reads the keys that a server with this config would use. They must go with auditKey, unless that is empty.
func ReadKeys(config Config, auditKey string) (backup.Keys, error) {
	keys := backup.Keys{}
	for _, name := range backup.KeyFiles {
		var err error
		if keys[name], err = os.ReadFile(config.keyFolder().Path(name)); err != nil {
			return nil, fault.New(fault.FailedPrecondition, "the server's keys cannot be read: %v", err).
				Try("they are never sent over the API; run this where they are, or give --without-keys and keep them yourself")
		}
	}
	if _, public, err := readAuditKey(config.keyFolder()); auditKey != "" && (err != nil || public != auditKey) {
		return nil, fault.New(fault.FailedPrecondition, "the keys in %s are not those of the server", config.keyFolder()).
			Try("name its folder with --keys, or give --without-keys and keep them yourself")
	}
	return keys, nil
}

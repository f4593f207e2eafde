package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"os"
	"strings"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/eventstore/archive"
	"github.com/interlock-mq/interlock/server"
	"github.com/interlock-mq/interlock/server/datadir"
)

// logSource is a log to export.
type logSource struct {
	archive.Source
	// name never holds a URL of a store, which may hold a password.
	name    string
	release func()
}

// openLogSource reads a store that is named by URL directly. Otherwise it asks a running server, which knows where
// its log is and alone can reach its private Postgres. That Postgres is started if there is no such server.
func openLogSource(ctx context.Context, config server.Config, folderWasGiven bool) (logSource, error) {
	if config.DatabaseURL == "" && config.EventstoreURL == "" {
		api, err := runningServer(datadir.Dir(config.DataDir), folderWasGiven)
		if err != nil {
			return logSource{}, err
		}
		if api != nil {
			return logSource{servedLog{api}, "the log of the server at " + api.URL(), func() {}}, nil
		}
	}
	log, release, err := server.ReadLog(ctx, config)
	return logSource{log, logName(config), release}, err
}

func logName(config server.Config) string {
	switch {
	case config.EventstoreURL != "":
		return "the log in EventStoreDB"
	case config.DatabaseURL != "":
		return "the log in Postgres"
	}
	return "the log in the private Postgres of " + config.DataDir
}

// runningServer returns nil when there is none on the folder.
func runningServer(dir datadir.Dir, folderWasGiven bool) (*client.Client, error) {
	if !folderWasGiven && strings.TrimSpace(os.Getenv("INTERLOCK_URL")) != "" {
		return connect()
	}
	url, urlErr := dir.ReadURL()
	token, tokenErr := dir.ReadAdminToken()
	if urlErr != nil {
		return nil, nil
	}
	// A killed server leaves its URL behind, and something else may listen there now.
	if unlock, err := dir.Lock(); err == nil {
		unlock()
		return nil, nil
	}
	if given := os.Getenv("INTERLOCK_TOKEN"); given != "" && os.Getenv("INTERLOCK_URL") == "" {
		token, tokenErr = given, nil
	}
	if tokenErr != nil {
		return nil, tokenErr
	}
	return newClient(url, token, dir)
}

// servedLog reads a log through its server.
type servedLog struct{ api *client.Client }

func (l servedLog) ReadAll(ctx context.Context, after eventstore.Position) iter.Seq2[eventstore.Recorded, error] {
	return storedEvents(func() (io.ReadCloser, error) { return l.api.StoredEvents(ctx, after.String()) })
}

func (l servedLog) At(ctx context.Context, position eventstore.Position) (eventstore.Recorded, bool, error) {
	for event, err := range storedEvents(func() (io.ReadCloser, error) { return l.api.StoredEvent(ctx, position.String()) }) {
		return event, err == nil, err
	}
	return eventstore.Recorded{}, false, nil
}

func storedEvents(open func() (io.ReadCloser, error)) iter.Seq2[eventstore.Recorded, error] {
	return func(yield func(eventstore.Recorded, error) bool) {
		stream, err := open()
		if err != nil {
			yield(eventstore.Recorded{}, err)
			return
		}
		defer stream.Close() //nolint:errcheck // It is only read.
		for lines := json.NewDecoder(stream); err == nil; {
			var event eventstore.Recorded
			if err = lines.Decode(&event); errors.Is(err, io.EOF) || !yield(event, err) {
				return
			}
		}
	}
}

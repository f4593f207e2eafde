package server

import "net/http"

// beginStream sends the headers, so that a failure from here on reads as a cut, and not as a server that is down.
func beginStream(w http.ResponseWriter) { _ = http.NewResponseController(w).Flush() }

// abortOn breaks the connection, which is the only way left to tell the client that what it has is not whole.
func (s *server) abortOn(r *http.Request, err error) {
	if err == nil {
		return
	}
	if r.Context().Err() == nil {
		s.Logger.Error("an export was cut short", "path", r.URL.Path, "error", err)
	}
	panic(http.ErrAbortHandler)
}

// lazyStream sends its headers with its first byte, so that a failure before that can still be told in words.
type lazyStream struct {
	w         http.ResponseWriter
	mediaType string
	begun     bool
}

func (l *lazyStream) Write(data []byte) (int, error) {
	if !l.begun {
		l.w.Header().Set("Content-Type", l.mediaType)
		l.begun = true
	}
	return l.w.Write(data)
}

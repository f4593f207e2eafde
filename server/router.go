package server

import "net/http"

// router remembers its patterns, so that a test can ask every route, present or future, for what it should refuse.
type router struct {
	*http.ServeMux
	patterns []string
}

func (r *router) Handle(pattern string, handler http.Handler) {
	r.patterns = append(r.patterns, pattern)
	r.ServeMux.Handle(pattern, handler)
}

func (r *router) HandleFunc(pattern string, handler func(http.ResponseWriter, *http.Request)) {
	r.Handle(pattern, http.HandlerFunc(handler))
}

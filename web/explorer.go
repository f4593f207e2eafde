// Package web holds the pages that the server shows to a browser. They are embedded as written, with no build step.
package web

import (
	"embed"
	"net/http"
)

//go:embed explorer dashboard
var files embed.FS

// confine admits this server's own files only, and makes the browser refuse to parse any string as markup.
func confine(w http.ResponseWriter, scriptSources string) {
	w.Header().Set("Content-Security-Policy", "default-src 'none'; script-src "+scriptSources+"; style-src 'self'; img-src 'self'; connect-src 'self'; "+
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'")
	w.Header().Set("Referrer-Policy", "no-referrer")
}

// Explorer serves the GraphQL explorer at /explorer and under /explorer/. It holds no data, so it needs no token.
func Explorer() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /explorer/", http.FileServerFS(files))
	mux.HandleFunc("GET /explorer", func(w http.ResponseWriter, _ *http.Request) {
		// Relative, as every link in the page is, so that a proxy may serve Interlock under a prefix.
		w.Header().Set("Location", "explorer/")
		w.WriteHeader(http.StatusFound)
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		confine(w, "'self'")
		mux.ServeHTTP(w, r)
	})
}

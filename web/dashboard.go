package web

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io/fs"
	"net/http"
	"strings"
	"time"
)

//go:generate go run ../internal/webgen ../graph/schema operations dashboard/api

// viewPatterns are the paths that the dashboard draws. It tells them apart itself, in router.js.
var viewPatterns = []string{"/{$}", "/queues/", "/runners", "/search", "/audit", "/outgoing-webhooks", "/outgoing-webhooks/", "/sign-in"}

// importMap is inline because browsers take it in no other way. The policy admits it by its hash.
const importMap = `{"imports": {"preact": "ROOT/dashboard/vendor/preact.js", "preact/hooks": "ROOT/dashboard/vendor/hooks.js", ` +
	`"htm": "ROOT/dashboard/vendor/htm.js"}}`

const page = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Interlock</title>
<link rel="icon" href="ROOT/explorer/icon.svg">
<link rel="stylesheet" href="ROOT/dashboard/styles/all.css">
<script type="importmap">` + importMap + `</script>
<script type="module" src="ROOT/dashboard/main.js"></script>
<body><noscript>The dashboard needs JavaScript.</noscript></body>
</html>
`

// AddDashboard serves the dashboard's page and files. They hold no data, so they need no token.
func AddDashboard(mux *http.ServeMux) {
	for _, pattern := range viewPatterns {
		mux.HandleFunc("GET "+pattern, servePage)
	}
	mux.HandleFunc("GET /dashboard/", serveFile)
}

// servePage names its files relative to the request, so that a proxy may serve Interlock under a prefix.
func servePage(w http.ResponseWriter, r *http.Request) {
	root := "." + strings.Repeat("/..", strings.Count(r.URL.EscapedPath(), "/")-1)
	digest := sha256.Sum256([]byte(strings.ReplaceAll(importMap, "ROOT", root)))
	confine(w, "'self' 'sha256-"+base64.StdEncoding.EncodeToString(digest[:])+"'")
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	fmt.Fprint(w, strings.ReplaceAll(page, "ROOT", root))
}

// serveFile lets a browser keep a file, and ask only whether it has changed.
func serveFile(w http.ResponseWriter, r *http.Request) {
	confine(w, "'self'")
	content, err := fs.ReadFile(files, strings.TrimPrefix(r.URL.Path, "/"))
	if err != nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(content)))
	http.ServeContent(w, r, r.URL.Path, time.Time{}, bytes.NewReader(content))
}

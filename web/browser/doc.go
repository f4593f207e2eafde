// Package browser holds the dashboard's tests, which drive Chromium against a real server and repository.
package browser

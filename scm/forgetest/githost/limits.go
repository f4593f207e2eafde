package githost

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// Paging is how a forge cuts lists: the size of a page unless per_page says otherwise, and the most that it may say.
type Paging struct{ Default, Max int }

// Position is where a page is in its list. Last is 1 for an empty list.
type Position struct{ Page, PerPage, Last int }

// Page returns the part of a list that page and per_page ask for, never nil, and sets the Link header.
func Page[T any](header http.Header, request *http.Request, paging Paging, all []T) ([]T, Position) {
	query := request.URL.Query()
	number := func(name string, otherwise int) int {
		if n, err := strconv.Atoi(query.Get(name)); err == nil && n > 0 {
			return n
		}
		return otherwise
	}
	at := Position{Page: number("page", 1), PerPage: min(number("per_page", paging.Default), paging.Max)}
	at.Last = max(1, (len(all)+at.PerPage-1)/at.PerPage)

	var links []string
	link := func(rel string, page int) {
		query.Set("page", strconv.Itoa(page))
		links = append(links, fmt.Sprintf(`<http://%s%s?%s>; rel=%q`, request.Host, request.URL.EscapedPath(), query.Encode(), rel))
	}
	if at.Page < at.Last {
		link("next", at.Page+1)
		link("last", at.Last)
	}
	if at.Page > 1 {
		link("prev", at.Page-1)
		link("first", 1)
	}
	if len(links) > 0 {
		header.Set("Link", strings.Join(links, ", "))
	}
	start := min((at.Page-1)*at.PerPage, len(all))
	return append([]T{}, all[start:min(start+at.PerPage, len(all))]...), at
}

// Allowance is a rate limit over fixed windows, each of which begins with a request. Its user locks it.
type Allowance struct {
	Limit  int
	Window time.Duration
	// Used counts the requests of the window that ends at Reset, a whole second.
	Used  int
	Reset time.Time
}

// Take spends one request, or reports that none is left.
func (a *Allowance) Take(now time.Time) bool {
	if !now.Before(a.Reset) {
		a.Used, a.Reset = 0, now.Add(a.Window+time.Second-1).Truncate(time.Second)
	}
	if a.Used >= a.Limit {
		return false
	}
	a.Used++
	return true
}

// Remaining is how many requests are left in the window.
func (a *Allowance) Remaining() int { return max(0, a.Limit-a.Used) }

// RetryAfter is the value for that header: the seconds until the window ends, rounded up.
func (a *Allowance) RetryAfter(now time.Time) string {
	return strconv.Itoa(int((a.Reset.Sub(now) + time.Second - 1) / time.Second))
}

package gitlabtest

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"time"
)

type thread struct {
	ID    string  `json:"id"`
	Notes []*note `json:"notes"`
}

func (t *thread) isOpen() bool { return t.Notes[0].Resolvable && !t.Notes[0].Resolved }

type note struct {
	ID         int64     `json:"id"`
	Body       string    `json:"body"`
	Author     *user     `json:"author"`
	System     bool      `json:"system"`
	CreatedAt  time.Time `json:"created_at"`
	UpdatedAt  time.Time `json:"updated_at"`
	Position   *position `json:"position,omitempty"`
	Resolvable bool      `json:"resolvable"`
	Resolved   bool      `json:"resolved"`
}

type position struct {
	Path string `json:"new_path"`
	Line int    `json:"new_line"`
}

type labelEvent struct {
	ID        int64     `json:"id"`
	User      *user     `json:"user"`
	Action    string    `json:"action"`
	CreatedAt time.Time `json:"created_at"`
	Label     struct {
		Name string `json:"name"`
	} `json:"label"`
}

func (mr *mergeRequest) notes() (all []*note) {
	for _, t := range mr.threads {
		all = append(all, t.Notes...)
	}
	return all
}

// closeAction is the one quick action that the stand-in carries out.
var closeAction = regexp.MustCompile(`(?m)^/close$`)

func (s *Stage) note(mr *mergeRequest, n note) *note {
	n.ID, n.CreatedAt = s.nextID(), s.now()
	n.UpdatedAt, mr.UpdatedAt = n.CreatedAt, n.CreatedAt
	mr.threads = append(mr.threads, &thread{fmt.Sprintf("%040x", n.ID), []*note{&n}})
	if !n.System {
		s.deliver("Note Hook", event{Kind: "note", MergeRequest: &subject{IID: mr.IID}})
	}
	if closeAction.MatchString(n.Body) && n.Author.level >= developer {
		s.end(mr, "closed")
	}
	return &n
}

// Comment adds a note.
func (s *Stage) Comment(user string, number int, body string) (id int64) {
	s.change(number, func(mr *mergeRequest) { id = s.note(mr, note{Author: s.user(user), Body: body}).ID })
	return id
}

// EditComment moves the clock on by the two seconds that a person would need.
func (s *Stage) EditComment(user string, number int, id int64, body string) {
	s.change(number, func(mr *mergeRequest) {
		s.skew += 2 * time.Second
		if answer := s.edit(s.user(user), mr, id, body); answer.status != http.StatusOK {
			s.t.Fatalf("%s could not edit the note %d: %v", user, id, answer)
		}
	})
}

func (s *Stage) edit(by *user, mr *mergeRequest, id int64, body string) reply {
	n := last(mr.notes(), func(n *note) bool { return n.ID == id })
	switch {
	case n == nil:
		return notFound
	case n.System || by != n.Author && by.level < maintainer:
		return forbidden
	}
	n.Body, n.UpdatedAt = body, s.now()
	return ok(n)
}

// OpenThread starts a thread on the diff.
func (s *Stage) OpenThread(user string, number int, path string) {
	s.change(number, func(mr *mergeRequest) {
		s.note(mr, note{Author: s.user(user), Body: "Why?", Position: &position{path, 1}, Resolvable: true})
	})
}

// ResolveThreads resolves them all.
func (s *Stage) ResolveThreads(number int) {
	s.change(number, func(mr *mergeRequest) {
		for _, n := range mr.notes() {
			n.Resolved = n.Resolvable
		}
		s.touch(mr)
	})
}

// Label adds a label.
func (s *Stage) Label(user string, number int, label string) {
	s.change(number, func(mr *mergeRequest) { s.relabel(s.user(user), mr, "add", label) })
}

// Unlabel removes a label.
func (s *Stage) Unlabel(user string, number int, label string) {
	s.change(number, func(mr *mergeRequest) { s.relabel(s.user(user), mr, "remove", label) })
}

func (s *Stage) relabel(by *user, mr *mergeRequest, action, label string) {
	switch i := slices.Index(mr.Labels, label); {
	case action == "add" && i < 0:
		mr.Labels = append(mr.Labels, label)
	case action == "remove" && i >= 0:
		mr.Labels = slices.Delete(mr.Labels, i, i+1)
	default:
		return
	}
	change := labelEvent{ID: s.nextID(), User: by, Action: action, CreatedAt: s.now()}
	change.Label.Name = label
	mr.labelEvents = append(mr.labelEvents, change)
	s.touch(mr)
}

func (s *Stage) routeDiscussions() {
	s.onMergeRequest("GET", "/discussions", reporter, func(c call, mr *mergeRequest) reply { return page(c, mr.threads) })
	s.onMergeRequest("GET", "/notes", reporter, func(c call, mr *mergeRequest) reply { return page(c, sorted(c, mr.notes())) })
	s.onMergeRequest("GET", "/resource_label_events", reporter, func(c call, mr *mergeRequest) reply { return page(c, mr.labelEvents) })
	s.onMergeRequest("POST", "/notes", reporter, func(c call, mr *mergeRequest) reply {
		var written struct{ Body string }
		if !c.decode(&written) || written.Body == "" {
			return badRequest
		}
		if !c.spend(&s.posts) {
			return refused(http.StatusTooManyRequests, "This endpoint has been requested too many times. Try again later.")
		}
		return created(s.note(mr, note{Author: c.user, Body: written.Body}))
	})
	s.onMergeRequest("PUT", "/notes/{id}", reporter, func(c call, mr *mergeRequest) reply {
		var written struct{ Body string }
		if !c.decode(&written) || written.Body == "" {
			return badRequest
		}
		return s.edit(c.user, mr, c.number("id"), written.Body)
	})
}

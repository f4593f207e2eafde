package aggregate

import (
	"slices"

	"github.com/interlock-mq/interlock/eventstore"
)

// RequestsRemembered is how many of a stream's latest idempotency keys are sure to be recognised.
const RequestsRemembered = 1000

// Request is an append that was made under an idempotency key.
type Request struct {
	Actor  string `json:"a"`
	Key    string `json:"k"`
	Digest string `json:"d"`
	// First is the revision of its first event.
	First eventstore.Revision `json:"r"`
}

// Request finds what an actor has already done under a key.
func (v Version[S]) Request(actor, key string) (Request, bool) {
	for node := v.requests; node != nil; node = node.older {
		if node.Key == key && node.Actor == actor {
			return node.Request, true
		}
	}
	return Request{}, false
}

// requestList is shared between versions, newest first.
type requestList struct {
	Request
	older  *requestList
	length int
}

func (l *requestList) note(request Request) *requestList {
	if l == nil {
		return &requestList{Request: request, length: 1}
	}
	if l.Key == request.Key && l.Actor == request.Actor {
		return l
	}
	// Cutting the list means copying it, so it is left to grow to twice its bound.
	if l.length >= 2*RequestsRemembered {
		l = listOf(l.latest())
	}
	return &requestList{request, l, l.length + 1}
}

// latest returns the requests worth keeping, oldest first.
func (l *requestList) latest() []Request {
	var requests []Request
	for ; l != nil && len(requests) < RequestsRemembered; l = l.older {
		requests = append(requests, l.Request)
	}
	slices.Reverse(requests)
	return requests
}

func listOf(requests []Request) (list *requestList) {
	for _, request := range requests {
		list = list.note(request)
	}
	return list
}

package graph

import (
	"encoding/base64"
	"strconv"
	"strings"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/text"
	"github.com/interlock-mq/interlock/graph/model"
	"github.com/interlock-mq/interlock/projections"
)

const (
	pageSizeDefault = 100
	pageSizeMax     = 1000
)

// cursorKind keeps one list's cursors out of another.
type cursorKind string

func (k cursorKind) encode(place string) string {
	return base64.RawURLEncoding.EncodeToString([]byte(string(k) + ":" + place))
}

func (k cursorKind) decode(cursor string) (string, error) {
	decoded, err := base64.RawURLEncoding.DecodeString(cursor)
	place, ours := strings.CutPrefix(string(decoded), string(k)+":")
	if err != nil || !ours {
		return "", k.invalid(cursor)
	}
	return place, nil
}

func (k cursorKind) invalid(cursor string) error {
	return fault.New(fault.InvalidArgument, "%q is not a cursor of this list", text.Clip(cursor, 80)).Try("pass a cursor that the same field gave")
}

func pageSize(first *int) (int, error) {
	if first == nil {
		return pageSizeDefault, nil
	}
	if *first < 0 || *first > pageSizeMax {
		return 0, fault.New(fault.InvalidArgument, "first is %d, and must be from 0 to %d", *first, pageSizeMax)
	}
	return *first, nil
}

// pager reads one page of a list whose rows V are numbered, and shows them as N.
type pager[V, N any] struct {
	kind        cursorKind
	newestFirst bool
	read        func(projections.Page) (projections.Listing[V], error)
	convert     func(V) *N
}

// page is all that a connection type is made of.
type page[N any] struct {
	nodes   []*N
	cursors []string
	info    *model.PageInfo
}

func newPage[N any](nodes []*N, cursors []string, more bool) page[N] {
	info := &model.PageInfo{HasNextPage: more}
	if len(cursors) > 0 {
		info.EndCursor = &cursors[len(cursors)-1]
	}
	return page[N]{nodes, cursors, info}
}

func (p pager[V, N]) page(first *int, after *string) (page[N], error) {
	size, err := pageSize(first)
	if err != nil {
		return page[N]{}, err
	}
	wanted := projections.Page{Size: size, NewestFirst: p.newestFirst}
	if after != nil {
		place, _ := p.kind.decode(*after)
		number, err := strconv.Atoi(place)
		if err != nil {
			return page[N]{}, p.kind.invalid(*after)
		}
		wanted.After = &number
	}
	listing, err := p.read(wanted)
	nodes := mapped(listing.Rows, func(row projections.Row[V]) *N { return p.convert(row.Value) })
	cursors := mapped(listing.Rows, func(row projections.Row[V]) string { return p.kind.encode(strconv.Itoa(row.Number)) })
	return newPage(nodes, cursors, listing.More), err
}

// edge is the shape of every generated edge type.
type edge[N any] = struct {
	Node   *N     `json:"node"`
	Cursor string `json:"cursor"`
}

// connection is the shape of every generated connection type.
type connection[N, E any] = struct {
	Nodes    []*N            `json:"nodes"`
	Edges    []*E            `json:"edges"`
	PageInfo *model.PageInfo `json:"pageInfo"`
}

func connect[C ~connection[N, E], E ~edge[N], N any](p page[N], err error) (*C, error) {
	if err != nil {
		return nil, err
	}
	edges := make([]*E, len(p.nodes))
	for i, node := range p.nodes {
		edges[i] = &E{Node: node, Cursor: p.cursors[i]}
	}
	return &C{Nodes: p.nodes, Edges: edges, PageInfo: p.info}, nil
}

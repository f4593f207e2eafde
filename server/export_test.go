package server

import "github.com/interlock-mq/interlock/graph"

// RoutePatterns lists every route but the dashboard's own files.
func RoutePatterns() []string { return new(server).route(&graph.Resolver{}).patterns }

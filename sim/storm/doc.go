// Package storm holds only tests. Each storm drives the production queue, on a virtual clock, through 30 to 150 changes
// and every fault that a model of git, CI, the server and its users can make, and then lets it finish in fair weather.
//
// Checkers watch it, and never read the queue's state. They know what git has, what CI said, what people asked for,
// and which events were decided. A seed and a commit replay a storm:
//
//	go test ./sim/storm -run 'Storms/^17$' -v -trace-events
//	go test ./sim/storm -tags long -run ManyStorms
package storm

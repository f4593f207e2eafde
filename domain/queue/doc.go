// Package queue is the merge queue itself: its state, its events, and every decision, with no I/O.
//
// The caller's loop is:
//
//	events, err := queue.Decide(state, stamp, command)   // store the events, all or none
//	state = queue.Fold(state, event)                     // for each of them
//
// and then asks the state what is due (NextBuild, NextPublication, NextLanding, Submission), performs that effect,
// and reports what happened as another command. Time, ids and all that git said arrive inside commands.
//
// A decision stops at what fits one append. While Settled is false, the caller sends Observe again for the rest.
//
// A State is a value. Folding returns a new one, and what it points to is never changed afterwards.
package queue

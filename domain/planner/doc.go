// Package planner chooses what a queue tests, in every mode. It knows changes only as numbers, and results only as
// passes and failures, so it can never make anything mergeable: that is for evidence alone.
//
// The queue describes its Situation, and asks:
//
//	Review    after each result, departure or landing: which changes to eject, and which runs to stop
//	Next      while a slot is free: which changes to test together, in which order
//	Landing   while a run has passed: which to land
//	Forecast  for people: how suspect each change is, and when it should land
//
// Every answer is a pure function of the Situation, so the same log gives the same plan.
package planner

// Package engine holds the rules of a group-buy sale. Given commands, stored rows
// and the time, it returns changes and events. It has no I/O, clock or goroutine.
//
// Start with rule.go, which says what a command declares, and plan.go, which loads
// the rows for it. Most other files are the rules of one subject.
package engine

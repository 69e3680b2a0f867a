// Package staging decides how an edit of a template spreads through a fleet, when it is
// taken back, and so which revision a pod gets. It is pure: every decision is a function
// of the record, the fleet and the time, so a controller that is killed goes on where it was.
//
// The record says which revision each workload gets: the candidate if it stands before the
// threshold and is no exception, and otherwise the stable revision. A round does three things:
//
//  1. It weighs the evidence (evidence.go). A workload in trouble becomes an exception, and
//     what happens to it then shows whether the candidate is to blame (blame.go).
//  2. It restarts workloads whose pods lack the revision that they get (restarts.go, rollback.go
//     and flights.go).
//  3. It moves the threshold: up once a step has soaked and has a witness (steps.go, witness.go),
//     and to zero once too many workloads have failed.
//
// The controller calls Follow to bring the record in line with the templates as they are now
// written, describes the Fleet as it stands to that record, and calls Decide. Steer is for
// people. The webhook and the commands use a Composer to learn what a pod gets.
package staging

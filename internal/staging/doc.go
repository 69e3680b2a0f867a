// Package staging decides how an edit of a template spreads through a fleet, and
// when it is taken back. It is pure: every decision is a function of the record,
// the fleet and the time, so a controller that is killed goes on where it was.
//
// A round has two calls. Follow brings the record in line with the templates as
// they are now written. The caller then describes the fleet as it stands to the
// revisions in that record, and Decide returns the next record and what to do
// once it is stored. Steer is for people.
package staging

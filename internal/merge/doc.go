// Package merge is the one model of what a template does to an object.
//
// Take a template that adds the volume logs, and mounts it in every app container:
//
//   - Its rendered body is read into edits. Each wants one value at one item: spec.volumes[logs], and volumeMounts[/logs].
//   - A plan groups the edits of all templates to one scope, which is the object itself or one of its containers.
//   - The field's row in package podspec names a strategy, which decides all edits to an item together and makes them.
//   - What became of each edit is an entry in the ledger. The status annotation, the warnings and the explanation are made from that.
//
// A strategy also says whether its edits hold in a finished pod, and undoes them.
package merge

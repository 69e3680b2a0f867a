// Package podspec knows what Kubernetes does with a pod's fields. Its files are named after its parts.
//
//   - type: a Type says which fields there are, and when the API server takes two values
//     to be the same, as it does the quantities 1000m and 1.
//   - field: a Table has a row for each field that is more than one whole value. The row says
//     how the field merges, and what the API server fills in before or after it calls a webhook.
//   - nextpod: a PodTemplate is the one model of the pod that a workload will make next, as that
//     pod reaches the webhook: the template, what its controller adds, and the API server's defaults.
//
// The other files each hold the facts of one subject: images, quantities and resources,
// a variable's modes, the pod as a whole, and the cluster.
package podspec

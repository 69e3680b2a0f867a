// Package certs provides the webhook's serving certificate.
//
// [Managed] keeps a certificate authority in a Secret, publishes it in the
// webhook configurations and rotates it. [Folder] serves files that something
// else maintains. [SelfSigned] is for trying the server without a cluster.
package certs

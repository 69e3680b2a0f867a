// Package message has the parts of messages: quoted values and lists, "did you mean", and the causes of YAML errors.
package message

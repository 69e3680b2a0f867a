// Package charts holds the tests of the Helm chart, which render it with the real Helm.
package charts

package registry

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
)

// A failure is an error whose text is fit for a pod's author.
type failure string

func (f failure) Error() string { return string(f) }

const tooSlow = "its registry did not answer in time"

// explain words an error for a pod's author. It repeats nothing of a registry's answer, which goes only to the log.
func explain(err error) string {
	if own, ok := errors.AsType[failure](err); ok {
		return string(own)
	}
	switch status := statusOf(err); {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return "its registry refused the login"
	case status == http.StatusNotFound:
		return "its registry does not have it"
	case status != 0:
		return fmt.Sprintf("its registry answered with HTTP %d", status)
	case errors.Is(err, context.DeadlineExceeded):
		return tooSlow
	case has[*http.MaxBytesError](err):
		return "its registry's answer is too large"
	case has[*tls.CertificateVerificationError](err):
		return "its registry's certificate is not trusted"
	case errors.Is(err, http.ErrSchemeMismatch) || has[tls.RecordHeaderError](err):
		return "its registry does not speak HTTPS, and needs an http:// endpoint"
	case has[*net.OpError](err):
		return "its registry cannot be reached"
	}
	return "its registry's answer cannot be understood"
}

func has[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

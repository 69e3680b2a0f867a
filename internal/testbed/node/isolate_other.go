//go:build !linux

package node

import (
	"context"
	"errors"
)

func runAgain(context.Context, string) error { return errors.ErrUnsupported }

func isolate() error { return errors.ErrUnsupported }

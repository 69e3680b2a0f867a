package funcs

import (
	"sync/atomic"
	"weak"
)

// Weak remembers a value until the garbage collector finds it unused. It is for compiled patterns: a
// few characters, such as \pL{900}, compile to megabytes, so a template that held its own could be of any size.
// The zero value is empty. It is safe for concurrent use.
type Weak[T any] struct {
	last atomic.Pointer[weak.Pointer[T]]
}

// Load returns the value, or nil.
func (w *Weak[T]) Load() *T {
	if last := w.last.Load(); last != nil {
		return last.Value()
	}
	return nil
}

// Store replaces the value.
func (w *Weak[T]) Store(value *T) { w.last.Store(new(weak.Make(value))) }

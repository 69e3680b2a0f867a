package staging

import (
	"crypto/sha256"
	"encoding/binary"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/injector/injector/pkg/templates"
)

// Position is a workload's place in the order in which a candidate spreads. The
// webhook works it out from a pod alone, so it needs no list of workloads.
// Thresholds are stored, so the function is part of the record's format.
type Position uint64

const (
	// hashBits keeps positions exact for readers of JSON that have only floats.
	hashBits = 48
	// notFirst puts a workload behind all those that first selects.
	notFirst Position = 1 << hashBits
	// Everything is the threshold of the last step.
	Everything Position = 2 * notFirst
)

// hash is the part of a position that does not depend on first.
func (p Position) hash() Position { return p % notFirst }

// Order gives workloads their positions.
type Order struct{ first []labels.Selector }

// Order returns the order of a run. Its selectors are from templates that loaded, or from a record that Read accepted.
func (r *Run) Order() Order {
	var order Order
	for _, written := range r.First {
		selector, err := metav1.LabelSelectorAsSelector(&written)
		if err == nil {
			order.first = append(order.first, selector)
		}
	}
	return order
}

// Position places the workload that a template sees as .Workload.
func (o Order) Position(namespace templates.Namespace, workload templates.Workload) Position {
	sum := sha256.Sum256([]byte(namespace.Name + "/" + workload.Kind + "/" + workload.Name))
	position := Position(binary.BigEndian.Uint64(sum[:]) >> (64 - hashBits))
	for _, selector := range o.first {
		if selector.Matches(labels.Set(namespace.Labels)) {
			return position
		}
	}
	return notFirst + position
}

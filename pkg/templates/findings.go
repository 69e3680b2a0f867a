package templates

import (
	"context"
	"encoding/json"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/internal/render/fault"
)

// The rules of findings and warnings, as lint.accept names them.
const (
	ruleTextArithmetic = "text-arithmetic"
	ruleHelmValues     = "helm-values"
	ruleInvalidField   = "invalid-field"
)

// Finding is a likely mistake in a template that loads. It is not a load error
// because the template may give valid pods, which an upgrade must not stop.
type Finding struct {
	// Rule is text-arithmetic, helm-values or invalid-field. It is empty for what
	// is wrong beyond doubt, such as a name that the data can never have.
	Rule    string
	File    string
	Line    int
	Message string
}

// Findings examines the template's text, and what it renders for made-up pods.
func (t *Template) Findings(ctx context.Context) []Finding {
	if t.engine == nil {
		return nil
	}
	var findings []Finding
	add := func(rule string, found []*fault.Error) {
		for _, e := range errorsOf("", found) {
			bare := Error{Field: e.Field, Cause: e.Cause, Detail: e.Detail}
			findings = append(findings, Finding{Rule: rule, File: e.File, Line: e.Line, Message: bare.Error()})
		}
	}
	doubts := t.onTrial().Doubts(ctx)
	if ctx.Err() != nil {
		return nil // Every sample has failed for that.
	}
	add("", t.engine.Program.Misspelt(t.dataType()))
	add("", doubts.Failures)
	add(ruleInvalidField, doubts.Invalid)
	add(ruleTextArithmetic, doubts.Zeros)
	add(ruleHelmValues, t.unlikeHelm)
	return findings
}

// These types describe a template's data. Only their shape is used, and a json.RawMessage can be anything.
type (
	anyData struct {
		Object    json.RawMessage `json:"Object"`
		Namespace metadataData    `json:"Namespace"`
		Workload  workloadData    `json:"Workload"`
		Params    json.RawMessage `json:"Params"`
		Values    json.RawMessage `json:"Values"`
	}
	podData[Object any] struct {
		anyData
		Pod            Object       `json:"Pod"`
		Object         Object       `json:"Object"`
		ServiceAccount metadataData `json:"ServiceAccount"`
	}
	metadataData struct {
		Name        string            `json:"name"`
		Labels      map[string]string `json:"labels"`
		Annotations map[string]string `json:"annotations"`
	}
	workloadData struct {
		Kind string `json:"kind"`
		Name string `json:"name"`
	}
)

var podDataType = sync.OnceValue(podspec.TypeOf[podData[corev1.Pod]])

func (t *Template) dataType() *podspec.Type {
	switch {
	case !t.match.others:
		return podDataType()
	case t.match.pods:
		return podspec.TypeOf[podData[json.RawMessage]]()
	}
	return podspec.TypeOf[anyData]()
}

package drift

// The status annotation has three digests of each template:
//
//   - its hash, which covers its text, values and parameters;
//   - what it read of the namespace and the service account;
//   - the edits that it rendered.
//
// While the first two are the same, nothing that the template depends on has changed. Once one
// differs, the edits decide: a new comment changes the hash but not the edits, so the pod stays
// current. An annotation that has no digest of the edits is judged by the hash alone.

import (
	"slices"
	"strings"

	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/templates"
)

// A lag is one template in which a pod differs from what it is held against.
type lag struct {
	template string
	state    State
	reason   string
	// inEdits means that only the digests of the edits differ. The pod may come out the same even so, if the edit
	// that has changed gives way to one of the pod's own values.
	inEdits bool
}

// lagsBehind holds a pod's record against the decisions for another pod.
func lagsBehind(recorded []inject.Recorded, now []inject.Decision, set *templates.Set) []lag {
	var lags []lag
	for _, d := range now {
		isRecorded := slices.ContainsFunc(recorded, func(r inject.Recorded) bool { return r.Name == d.Template })
		// A template that has nothing to add is not recorded either.
		if d.Outcome == inject.OutcomeApplied && !isRecorded {
			lags = append(lags, lag{template: d.Template, state: Missing, reason: "is not injected"})
		}
	}
	for _, r := range recorded {
		d := decisionOf(now, r.Name)
		outdated := lag{template: r.Name, state: Outdated, inEdits: r.Edits != ""}
		switch {
		case d.Outcome == inject.OutcomeFailed && isBroken(set, r.Name):
			continue // Running replicas serve a last good version, which only they have.
		case d.Hash == "":
			outdated.reason, outdated.inEdits = "no longer applies", false
		case d.Hash == r.Hash && (d.Reads == r.Reads || r.Edits == ""):
			continue
		case d.Edits == r.Edits && r.Edits != "":
			continue
		case d.Hash == r.Hash:
			outdated.reason = "reads a value of the namespace or the service account that has changed"
		case d.Reads != r.Reads && d.Reads != "" && r.Reads != "":
			outdated.reason = "has been edited or has another parameter, and what it reads of the namespace or the service account has changed"
		default:
			outdated.reason = "or a parameter of it has changed"
		}
		lags = append(lags, outdated)
	}
	return lags
}

func decisionOf(decisions []inject.Decision, template string) inject.Decision {
	at := slices.IndexFunc(decisions, func(d inject.Decision) bool { return d.Template == template })
	if at < 0 {
		return inject.Decision{}
	}
	return decisions[at]
}

func isBroken(set *templates.Set, name string) bool {
	t := set.Get(name)
	return t != nil && t.LoadError() != nil
}

// withOthers adds to lags those of more that are about other templates, so that each template has one.
func withOthers(lags, more []lag) []lag {
	for _, l := range more {
		if !slices.ContainsFunc(lags, func(known lag) bool { return known.template == l.template }) {
			lags = append(lags, l)
		}
	}
	return lags
}

// alsoIn keeps the lags whose templates are among others.
func alsoIn(lags, others []lag) []lag {
	return slices.DeleteFunc(lags, func(l lag) bool {
		return !slices.ContainsFunc(others, func(other lag) bool { return other.template == l.template })
	})
}

func podReportOf(recorded []inject.Recorded, lags []lag) PodReport {
	v := PodReport{State: Skipped}
	if len(recorded) > 0 {
		v.State = Current
	}
	var reasons []string
	for _, l := range lags {
		v.Templates = append(v.Templates, l.template)
		reasons = append(reasons, l.template+" "+l.reason)
		if l.state.worseThan(v.State) {
			v.State = l.state
		}
	}
	v.Reason = strings.Join(reasons, "; ")
	return v
}

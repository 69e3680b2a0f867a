package inject_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/injector/injector/pkg/inject"
)

// A faultyContext lets a number of looks at it pass, and then fails, so that a test can reach each stage.
type faultyContext struct {
	context.Context
	left  *int
	fault func() error
}

func (c faultyContext) Err() error {
	if *c.left--; *c.left < 0 {
		return c.fault()
	}
	return nil
}

func TestAPanicOrTheDeadlineIsATemplateErrorAtEveryStage(t *testing.T) {
	const body = "metadata: {labels: {a: b}}\n" + sidecar + "\n" + giveA
	sent := pod(t, "", "")
	for reason, fault := range map[inject.Reason]func() error{
		inject.ReasonInternal: func() error { panic("a bug") },
		inject.ReasonDeadline: func() error { return context.DeadlineExceeded },
	} {
		for _, onError := range []string{"deny", "skip"} {
			injector, stages := set{"a": "onError: " + onError + "\n---\n" + body}.injector(t), 0
			for ; ; stages++ {
				req := request(t, sent)
				result := injector.Inject(faultyContext{t.Context(), new(stages), fault}, req)
				if len(result.Patch) > 0 {
					break
				}
				problem := result.Denial
				if onError == "skip" && problem == nil && len(result.Warnings) == 1 {
					problem = &result.Warnings[0]
				} else if onError == "skip" || problem == nil {
					t.Fatalf("%s, %s, stage %d: %+v", reason, onError, stages, result)
				}
				if problem.Reason != reason || problem.Template != "a" {
					t.Errorf("%s, %s, stage %d: %+v", reason, onError, stages, problem)
				}
				sameJSON(t, "the pod", sent, req.Object.JSON())
			}
			if stages < 3 {
				t.Errorf("only %d stages were reached", stages)
			}
		}
	}
}

// The looks at the deadline are a measure of work that does not depend on the machine.
func TestAPodIsNotSearchedOnceItsDenialIsComplete(t *testing.T) {
	variables := func(prefix string) string {
		return required + edits("env: ["+repeated(100, func(i int) string { return fmt.Sprintf("{name: %s%d, value: v}", prefix, i) })+"]")
	}
	ctx := faultyContext{t.Context(), new(20), func() error { return context.DeadlineExceeded }}
	unmet := set{"a": variables("A"), "b": variables("B")}.injector(t).Unmet(ctx, request(t, pod(t, manyContainers(1000), "")))
	if len(unmet) != 2 {
		t.Fatalf("got %+v", unmet)
	}
	for _, problem := range unmet {
		if problem.Reason != inject.ReasonRequired || !strings.Contains(problem.Message, "the pod lacks") || !strings.HasSuffix(problem.Message, ", ...") {
			t.Errorf("got %+v", problem)
		}
	}
}

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/injector/injector/internal/testbed/programs"
)

// codeBlocks returns the fenced blocks of a page in docs/ that are in a language.
func codeBlocks(t *testing.T, page, language string) []string {
	t.Helper()
	var blocks []string
	for _, match := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```").FindAllStringSubmatch(readFile(t, "docs/"+page), -1) {
		blocks = append(blocks, match[1])
	}
	if len(blocks) == 0 {
		t.Fatalf("%s has no %s block", page, language)
	}
	return blocks
}

func TestGuidesQuoteFilesThatTestsRun(t *testing.T) {
	t.Parallel()
	for _, guide := range []struct{ page, language, files string }{
		{"enforcement.md", "yaml", "config/examples/*"},
		{"other-kinds.md", "yaml", "config/examples/*"},
		{"teams.md", "yaml", "config/team/*.yaml config/team/tests/*"},
		{"development.md", "go", "e2e/*_test.go e2e/node/*_test.go"},
	} {
		var paths []string
		for pattern := range strings.FieldsSeq(guide.files) {
			matches, err := filepath.Glob("../" + pattern)
			must(t, err)
			paths = append(paths, matches...)
		}
		var texts []string
		for _, path := range paths {
			texts = append(texts, readFile(t, strings.TrimPrefix(path, "../")))
		}
		for _, block := range codeBlocks(t, guide.page, guide.language) {
			if anyContains(texts, block) != nil {
				t.Errorf("%s has a block that is not in %s:\n%s", guide.page, guide.files, block)
			}
		}
	}
}

func TestDevelopmentGuideListsEveryMakeTarget(t *testing.T) {
	t.Parallel()
	help, err := capture(exec.CommandContext(t.Context(), "make", "--no-print-directory", "help"))
	must(t, err)
	names := func(pattern, text string) map[string]bool {
		found := map[string]bool{"help": true}
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
			found[match[1]] = true
		}
		return found
	}
	same(t, "targets", names("`make ([a-z-]+)", readFile(t, "docs/development.md")), names(`(?m)^([a-z-]+) `, help.stdout))
}

// TestGuideSessions types the console blocks of a page into a new cluster, and
// expects the output shown there, in which "..." stands for any text.
func TestGuideSessions(t *testing.T) {
	t.Parallel()
	for _, page := range []string{"enforcement.md", "other-kinds.md", "teams.md"} {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			r := ownCluster(t).newRelease(t, "injector")
			session := "\n" + strings.Join(codeBlocks(t, page, "console"), "")
			for _, exchange := range strings.Split(session, "\n$ ")[1:] {
				command, shown, _ := strings.Cut(strings.ReplaceAll(exchange, "\\\n", ""), "\n")
				r.typeCommand(t, command, shown)
			}
		})
	}
}

func (r *release) typeCommand(t *testing.T, command, shown string) {
	t.Helper()
	kubectl, err := programs.Find(t.Context(), programs.Kubectl)
	must(t, err)
	helm, err := programs.Find(t.Context(), programs.Helm)
	must(t, err)
	script := fmt.Sprintf("kubectl() { %q \"$@\"; }\nhelm() { %q \"$@\" %s; }\ninjector() { %q \"$@\"; }\n%s",
		kubectl, helm, strings.Join(r.Flags(), " "), binary(t), command)
	run := func() (string, error) {
		cmd := exec.CommandContext(t.Context(), "sh", "-c", script)
		cmd.Dir, cmd.Env = "..", append(os.Environ(), r.Env()...)
		out, err := cmd.CombinedOutput()
		return strings.TrimSpace(string(out)), err
	}

	if shown = strings.TrimSpace(shown); shown != "" {
		want := regexp.MustCompile(`(?s)^` + strings.ReplaceAll(regexp.QuoteMeta(shown), `\.\.\.`, ".*") + `$`)
		// A reader is slower than the API server's caches. We try again instead.
		eventually(t, "the output of "+command, func() error {
			if out, _ := run(); !want.MatchString(out) {
				return fmt.Errorf("got\n%s\nbut the page has\n%s", out, shown)
			}
			return nil
		})
		return
	}
	if out, err := run(); err != nil {
		t.Fatalf("%s: %v\n%s", command, err, out)
	}
	if strings.HasPrefix(command, "helm ") {
		// As the Deployment would roll out.
		r.killReplicas()
		r.startReplicas(t, 1)
	}
}

package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	codeSpan     = regexp.MustCompile("(?ms)^ *```.*?^ *```$|`[^`\n]*`")
	markdownLink = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading      = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor  = regexp.MustCompile(`[^\pL\pN _-]`)
)

func TestLinksLeadSomewhere(t *testing.T) {
	for _, page := range append(pagesIn(t, "../.."), pagesIn(t, "../../docs")...) {
		for _, link := range linksOf(t, page) {
			file, anchor, _ := strings.Cut(link, "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s: %v", page, link, err)
			} else if anchor != "" && !slices.Contains(anchorsOf(t, target), anchor) {
				t.Errorf("%s links to %s, but there is no such heading", page, link)
			}
		}
	}
}

func TestTheREADMELinksToEveryPage(t *testing.T) {
	links := linksOf(t, "../../README.md")
	for _, page := range pagesIn(t, "../../docs") {
		if link := "docs/" + filepath.Base(page); !slices.Contains(links, link) {
			t.Errorf("the README has no link to %s", link)
		}
	}
}

func pagesIn(t *testing.T, folder string) []string {
	t.Helper()
	pages, err := filepath.Glob(filepath.Join(folder, "*.md"))
	if len(pages) == 0 {
		t.Fatalf("%s has no pages (%v)", folder, err)
	}
	return pages
}

// linksOf returns the targets of a page's links, but for those to the web.
func linksOf(t *testing.T, page string) []string {
	t.Helper()
	var links []string
	for _, match := range markdownLink.FindAllStringSubmatch(codeSpan.ReplaceAllString(readPage(t, page), ""), -1) {
		if !strings.Contains(match[1], "://") {
			links = append(links, match[1])
		}
	}
	return links
}

// anchorsOf spells a page's headings as GitHub does: "A pod's text" is a-pods-text.
func anchorsOf(t *testing.T, page string) []string {
	t.Helper()
	var anchors []string
	for _, match := range heading.FindAllStringSubmatch(fencedBlock.ReplaceAllString(readPage(t, page), ""), -1) {
		anchors = append(anchors, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return anchors
}

func readPage(t *testing.T, page string) string {
	t.Helper()
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

package message

import (
	"fmt"
	"strings"
)

// DidYouMean returns `; did you mean "WORD"?` to end a message with, or "".
func DidYouMean(word string, known []string) string {
	if closest := Closest(word, known); closest != "" {
		return fmt.Sprintf("; did you mean %q?", closest)
	}
	return ""
}

// Closest returns the known word that is nearest to word, or "" if none is
// near. Case costs nothing, and of equals the first in sorted order wins.
func Closest(word string, known []string) string {
	word = strings.ToLower(word)
	best, least := "", min(1+len(word)/5, len(word)-1, 3)+1
	for _, candidate := range known {
		if max(len(candidate)-len(word), len(word)-len(candidate)) > least {
			continue
		}
		d := distance(word, strings.ToLower(candidate))
		if d < least || (d == least && best != "" && candidate < best) {
			best, least = candidate, d
		}
	}
	return best
}

// distance counts insertions, deletions, changes and swaps of neighbours.
func distance(a, b string) int {
	before, last, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range last {
		last[j] = j
	}
	for i := range len(a) {
		row[0] = i + 1
		for j := range len(b) {
			change := 1
			if a[i] == b[j] {
				change = 0
			}
			row[j+1] = min(last[j]+change, last[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], before[j-1]+1)
			}
		}
		before, last, row = last, row, before
	}
	return last[len(b)]
}

package assets

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// longestSuggestion bounds the edit distance's work, which is quadratic in length.
const longestSuggestion = 256

// Nearest returns the candidate that word most likely misspells, ignoring case.
// Of equally near candidates the first wins; ok is false when none is near enough.
func Nearest[S ~string](word string, candidates []S) (nearest S, ok bool) {
	length := utf8.RuneCountInString(word)
	if length > longestSuggestion {
		return "", false
	}
	word = strings.ToLower(word)
	// Two edits cover one swap of neighbours, which is the commonest slip.
	allowed := min(max(2, length/3), length-1)
	for _, candidate := range candidates {
		gap := utf8.RuneCountInString(string(candidate)) - length
		if max(gap, -gap) > allowed {
			continue
		}
		if distance := levenshtein.ComputeDistance(word, strings.ToLower(string(candidate))); distance <= allowed {
			nearest, ok, allowed = candidate, true, distance-1
		}
	}
	return nearest, ok
}

// DidYouMean returns `; did you mean "x"?` to end a message with, or nothing
// when no candidate is near word.
func DidYouMean[S ~string](word string, candidates []S) string {
	nearest, _ := Nearest(word, candidates)
	return suggestion(string(nearest))
}

func suggestion(nearest string) string {
	if nearest == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", nearest)
}

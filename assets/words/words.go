// Package words spells counts and times for people, the same way in messages,
// the terminal and the web pages.
package words

import (
	"fmt"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

var english = message.NewPrinter(language.English)

// Number spells a count with commas.
func Number[N ~int | ~int64](n N) string { return english.Sprint(int64(n)) }

// Count is a number with a noun whose plural takes an s.
func Count[N ~int | ~int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Bytes spells a size in decimal units, to three digits.
func Bytes(bytes int64) string {
	size, units := float64(bytes), []string{"B", "kB", "MB", "GB", "TB"}
	for size >= 999.5 && len(units) > 1 {
		size, units = size/1000, units[1:]
	}
	return fmt.Sprintf("%.3g %s", size, units[0])
}

var zeroUnits = strings.NewReplacer("h0m0s", "h", "m0s", "m")

// Duration keeps only the digits that a person would care for: 241ms, 3.9s, 2m10s, 26h.
func Duration(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%dms", d.Milliseconds())
	case d < time.Minute:
		d = d.Round(100 * time.Millisecond)
	default:
		d = d.Round(time.Second)
	}
	return zeroUnits.Replace(d.String())
}

// Roughly spells a duration in one unit, which changes at two of the next: 90s, 2m, 26h, 2d.
func Roughly(span time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case span < 2*time.Minute:
		return fmt.Sprintf("%ds", max(span, 0)/time.Second)
	case span < 2*time.Hour:
		return fmt.Sprintf("%dm", span/time.Minute)
	case span < 2*day:
		return fmt.Sprintf("%dh", span/time.Hour)
	}
	return fmt.Sprintf("%dd", span/day)
}

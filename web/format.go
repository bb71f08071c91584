package web

import (
	"fmt"
	"html/template"
	"net/url"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/millrace-dev/millrace/assets"
	"github.com/millrace-dev/millrace/queue"
)

var templateFunctions = template.FuncMap{
	"number":   english.Sprint,
	"plural":   plural,
	"bytes":    formatBytes,
	"duration": formatDuration,
	"relative": func(at time.Time) string { return formatRelative(time.Until(at)) },
	"label":    func(name string) string { return sentence(assets.Status(name).Label()) },
	"sentence": sentence,
	"clip":     clip,
	"rate":     rate,
	"percent":  func(p assets.Progress) int64 { return min(100, 100*p.Done/p.Total) },

	"assetURL":        assetURL,
	"crumbs":          crumbs,
	"keySelection":    assets.KeySelection,
	"prefixSelection": assets.PrefixSelection,
	"runShares":       runShares,
}

var english = message.NewPrinter(language.English)

func formatNumber(n int) string { return english.Sprint(n) }

func plural(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return formatNumber(count) + " " + noun
}

func formatBytes(bytes int64) string {
	size, units := float64(bytes), []string{"B", "kB", "MB", "GB", "TB"}
	for size >= 999.5 && len(units) > 1 {
		size, units = size/1000, units[1:]
	}
	return fmt.Sprintf("%.3g %s", size, units[0])
}

func formatDuration(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1f s", d.Truncate(100*time.Millisecond).Seconds())
	case d < time.Hour:
		return strings.TrimSuffix(fmt.Sprintf("%d min %d s", d/time.Minute, d%time.Minute/time.Second), " 0 s")
	}
	return strings.TrimSuffix(fmt.Sprintf("%d h %d min", d/time.Hour, d%time.Hour/time.Minute), " 0 min")
}

// formatRelative words a time that is ahead of now by the given amount, or behind it if negative.
func formatRelative(ahead time.Duration) string {
	const day = 24 * time.Hour
	var amount string
	switch distance := ahead.Abs(); {
	// Postgres's clock may be a little ahead of ours.
	case ahead > -time.Minute && ahead < 2*time.Second:
		return "just now"
	case distance < time.Minute:
		amount = "under a minute"
	case distance < time.Hour:
		amount = fmt.Sprintf("%d min", distance/time.Minute)
	case distance < 2*day:
		amount = fmt.Sprintf("%d h", distance/time.Hour)
	default:
		amount = plural(int(distance/day), "day")
	}
	if ahead > 0 {
		return "in " + amount
	}
	return amount + " ago"
}

// sentence capitalizes text, unless it starts with a key, a path or some other name.
func sentence(text string) string {
	word, _, _ := strings.Cut(text, " ")
	if word == "" || strings.Trim(word, "abcdefghijklmnopqrstuvwxyz,:") != "" {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

// clip shortens text from its middle, because names made by for_each often differ only at one end.
func clip(text string, length int) string {
	runes := []rune(text)
	if len(runes) <= length {
		return text
	}
	return string(runes[:length/2]) + "…" + string(runes[len(runes)-(length-1)/2:])
}

// rate is a run's rows a second.
func rate(run queue.Run) int64 {
	if run.Duration() <= 0 {
		return 0
	}
	return int64(float64(run.Progress.Rows) / run.Duration().Seconds())
}

func assetURL(key assets.Key) string {
	return (&url.URL{Path: "/assets/" + string(key)}).EscapedPath()
}

// crumbs lists a prefix and those above it, the outermost first.
func crumbs(prefix string) []assets.Key {
	if prefix == "" {
		return nil
	}
	return append(crumbs(assets.Key(prefix).Prefix()), assets.Key(prefix))
}

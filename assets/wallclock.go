package assets

import "time"

// wallClock is what a clock in t's zone shows at t, spelt as a UTC time so that
// calendar arithmetic on it meets no daylight-saving change.
func wallClock(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// firstInstant is when a clock in zone first reaches wall: the earlier of a
// repeated time, or the end of the gap that skipped it. time.Date promises neither.
func firstInstant(wall time.Time, zone *time.Location) time.Time {
	// No zone is a whole day ahead of UTC, so the search starts early enough.
	from := wall.Add(-24 * time.Hour).In(zone)
	for {
		ahead := wall.Sub(wallClock(from))
		if ahead <= 0 {
			return from
		}
		_, change := from.ZoneBounds()
		if at := from.Add(ahead); change.IsZero() || at.Before(change) || !change.After(from) {
			return at
		}
		from = change
	}
}

package words

import (
	"testing"
	"time"
)

func TestSpellings(t *testing.T) {
	for want, got := range map[string]string{
		"-123,456":   Number(-123456),
		"1 row":      Count(1, "row"),
		"1,000 rows": Count(1000, "row"),
		"999 B":      Bytes(999),
		"1 MB":       Bytes(999_900),
		"72.3 MB":    Bytes(72_340_000),
		"241ms":      Duration(241_300 * time.Microsecond),
		"3.9s":       Duration(3920 * time.Millisecond),
		"1m":         Duration(time.Minute - time.Millisecond),
		"2m10s":      Duration(130 * time.Second),
		"26h":        Duration(26 * time.Hour),
		"0s":         Roughly(-time.Second),
		"90m":        Roughly(90 * time.Minute),
		"3d":         Roughly(80 * time.Hour),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

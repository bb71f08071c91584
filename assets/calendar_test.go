package assets_test

import (
	"strings"
	"testing"
	"time"

	"github.com/millrace-dev/millrace/assets"
)

func instant(t *testing.T, text, zoneName string) time.Time {
	t.Helper()
	zone, err := assets.Timezone(zoneName)
	if err != nil {
		t.Fatal(err)
	}
	at, err := time.Parse("2006-01-02T15:04Z07:00", text)
	if err != nil {
		t.Fatal(err)
	}
	return at.In(zone)
}

func TestTicksAcrossClockChanges(t *testing.T) {
	for _, c := range []struct{ name, cron, zone, after, want string }{
		{"skipped time", "30 2 * * *", "America/New_York", "2024-03-09T12:00Z", "03-10 03:00-04, 03-11 02:30-04"},
		{"two skipped times", "15,45 2 * * *", "Europe/Paris", "2024-03-30T12:00Z", "03-31 03:00+02, 04-01 02:15+02"},
		{"repeated time", "30 1 * * *", "America/New_York", "2024-11-02T12:00Z", "11-03 01:30-04, 11-04 01:30-05"},
		{"from inside the repeat", "30 2 * * *", "Europe/Paris", "2024-10-27T01:10Z", "10-28 02:30+01"},
		{"hourly in autumn", "0 * * * *", "America/New_York", "2024-11-03T04:30Z", "11-03 01:00-04, 11-03 01:00-05, 11-03 02:00-05"},
		{"hourly in spring", "0 * * * *", "America/New_York", "2024-03-10T05:30Z", "03-10 01:00-05, 03-10 03:00-04"},
		{"skipped midnight", "@daily", "America/Sao_Paulo", "2018-11-03T12:00Z", "11-04 01:00-02, 11-05 00:00-02"},
		{"leap day", "0 0 29 2 *", "", "2024-03-01T00:00Z", "02-29 00:00+00"},
		{"Sunday as 7", "0 6 * * 3,7", "", "2024-01-01T00:00Z", "01-03 06:00+00, 01-07 06:00+00, 01-10 06:00+00"},
		{"a range up to 7", "0 6 * * 6-7", "", "2024-01-01T00:00Z", "01-06 06:00+00, 01-07 06:00+00, 01-13 06:00+00"},
		{"interval", "@every 15m", "", "2024-01-01T00:07Z", "01-01 00:15+00, 01-01 00:30+00"},
	} {
		timetable, err := assets.Schedule{Cron: c.cron, Timezone: c.zone}.Timetable()
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		tick := instant(t, c.after, "")
		for range strings.Count(c.want, ",") + 1 {
			tick = timetable.Next(tick)
			got = append(got, tick.Format("01-02 15:04-07"))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %v, want %s", c.name, got, c.want)
		}
		if latest := timetable.Latest(time.Time{}, tick.Add(time.Minute)); !latest.Equal(tick) {
			t.Errorf("%s: the latest tick is %v, want %v", c.name, latest, tick)
		}
		if latest := timetable.Latest(tick, tick.Add(time.Minute)); !latest.IsZero() {
			t.Errorf("%s: %v was found twice", c.name, latest)
		}
	}
}

func TestBadSchedulesAndPartitions(t *testing.T) {
	for want, faults := range map[string][]assets.Fault{
		"bad schedule":      assets.Schedule{Cron: "6am"}.Validate(),
		"never fires":       assets.Schedule{Cron: "0 0 31 2 *"}.Validate(),
		"names a zone":      assets.Schedule{Cron: "TZ=UTC"}.Validate(),
		"whole number":      assets.Schedule{Cron: "@every 5ms"}.Validate(),
		"unknown time zone": assets.Schedule{Cron: "@daily", Timezone: "Local"}.Validate(),
		"hour, day":         assets.Partitions{Every: "year", Start: time.Unix(0, 0)}.Validate(),
		"need a start":      assets.Partitions{Every: assets.Day}.Validate(),
		"lookback":          assets.Partitions{Every: assets.Day, Start: time.Unix(0, 0), Lookback: -1}.Validate(),
	} {
		if len(faults) != 1 || !strings.Contains(faults[0].Message, want) {
			t.Errorf("got %v, want one fault with %q", faults, want)
		}
	}
}

func TestPartitionsFollowTheCalendar(t *testing.T) {
	for _, c := range []struct {
		every             assets.Period
		start, zone, want string
	}{
		{assets.Day, "2024-03-30T00:00+01:00", "Europe/Paris", "2024-03-30 24h0m0s, 2024-03-31 23h0m0s, 2024-04-01 24h0m0s"},
		{assets.Day, "2018-11-03T00:00-03:00", "America/Sao_Paulo", "2018-11-03 24h0m0s, 2018-11-04 23h0m0s, 2018-11-05 24h0m0s"},
		{assets.Day, "2024-01-01T06:00Z", "", "2024-01-01 24h0m0s, 2024-01-02 24h0m0s"},
		{assets.Hour, "2024-11-03T01:00-04:00", "America/New_York", "2024-11-03T05:00Z 1h0m0s, 2024-11-03T06:00Z 1h0m0s"},
		{assets.Week, "2024-10-21T00:00+02:00", "Europe/Paris", "2024-10-21 169h0m0s, 2024-10-28 168h0m0s"},
		{assets.Month, "2024-01-31T00:00Z", "", "2024-01-31 696h0m0s, 2024-02-29 744h0m0s, 2024-03-31 720h0m0s, 2024-04-30 744h0m0s"},
	} {
		partitions := assets.Partitions{Every: c.every, Start: instant(t, c.start, c.zone), Lookback: 1}
		var got []string
		for _, partition := range partitions.Slice(0, strings.Count(c.want, ",")+1) {
			got = append(got, partition.Key+" "+partition.End.Sub(partition.Start).String())
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("got %v, want %s", got, c.want)
		}
		for index, partition := range partitions.Slice(0, 500) {
			found, _ := partitions.ByKey(partition.Key)
			from, _ := partitions.ParseTime(partition.Key)
			between, _ := partitions.Between(from, partition.End)
			latest := partitions.Latest(partition.End)
			if found != partition || len(between) != 1 || between[0] != partition || partitions.Complete(partition.End.Add(-1)) != index ||
				len(latest) != min(index+1, 2) || latest[len(latest)-1] != partition {
				t.Fatalf("%v is found as %v, in its range as %v and at its end as %v", partition, found, between, latest)
			}
		}
	}
}

func TestPartitionsOutOfRange(t *testing.T) {
	hourly := assets.Partitions{Every: assets.Hour, Start: instant(t, "2000-01-01T00:00Z", "")}
	if _, found := hourly.ByKey("1999-12-31T23:00Z"); found || len(hourly.Latest(hourly.Start.Add(time.Minute))) != 0 {
		t.Error("found a partition before the first had ended")
	}
	if _, err := hourly.Between(hourly.Start, hourly.Start.AddDate(20, 0, 0)); err == nil {
		t.Error("twenty years of hours were not refused")
	}
}

func TestParseStatus(t *testing.T) {
	for _, text := range []string{"never_materialized", "Never Materialized", "never-materialized", "missing"} {
		if status, err := assets.ParseStatus(text); status != assets.NeverMaterialized {
			t.Errorf("%q is %q, %v", text, status, err)
		}
	}
	if _, err := assets.ParseStatus("green"); err == nil {
		t.Error("an unknown status was accepted")
	}
}

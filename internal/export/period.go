package export

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/sqldb"
)

// Errors here repeat no value, since any may be a misplaced secret.
var (
	errZone  = errors.New("--time-zone must be an IANA name such as Asia/Shanghai, or an offset such as +08:00 or UTC-5")
	errBound = errors.New("must be a real date with the year first, such as 2027-01-31, a month such as 2027-01, or a time such as 2027-01-31T08:00:00+08:00")
	errClock = errors.New("is skipped or repeated by daylight saving: add its offset, as in 2027-11-07T01:30:00-05:00")
)

var (
	offsetPattern = regexp.MustCompile(`^(?:UTC|GMT)?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?$`)
	separators    = strings.NewReplacer("/", "-", ".", "-", "年", "-", "月", "-", "日", "", "T", " ", "t", " ")
)

// ParseZone reads an IANA name or an offset. It never gives this process's own zone.
func ParseZone(text string) (*time.Location, error) {
	text = strings.TrimSpace(text)
	upper := strings.ToUpper(text)
	if parts := offsetPattern.FindStringSubmatch(upper); parts != nil {
		offset, err := time.ParseDuration(parts[1] + parts[2] + "h0" + parts[3] + "m")
		return time.FixedZone(fmt.Sprintf("UTC%s%02s:%02s", parts[1], parts[2], parts[3]), int(offset.Seconds())), err
	}
	if upper == "UTC" || upper == "Z" {
		return time.UTC, nil
	}
	zone, err := time.LoadLocation(text)
	if err != nil || strings.HasPrefix(upper, "LOCAL") {
		return nil, errZone
	}
	return zone, nil
}

// ParsePeriod reads the bounds in zone. A date or month as the end includes all of it; a time is the first instant left out.
func ParsePeriod(from, to string, zone *time.Location) (sqldb.Period, error) {
	start, _, err := parseBound(from, zone)
	if err != nil {
		return sqldb.Period{}, fmt.Errorf("--from %w", err)
	}
	_, end, err := parseBound(to, zone)
	if err != nil {
		return sqldb.Period{}, fmt.Errorf("--to %w", err)
	}
	if !start.Before(end) {
		return sqldb.Period{}, errors.New("--from must be before --to")
	}
	return sqldb.Period{From: domain.TimeOf(start), To: domain.TimeOf(end)}, nil
}

func parseBound(text string, zone *time.Location) (start, end time.Time, err error) {
	var instant domain.Time
	if instant.UnmarshalText([]byte(text)) == nil && instant != 0 {
		return instant.Std(), instant.Std(), nil
	}
	text = strings.TrimSuffix(separators.Replace(strings.TrimSpace(text)), "-")
	for _, span := range []struct {
		layout       string
		months, days int
	}{{"2006-1-2", 0, 1}, {"20060102", 0, 1}, {"2006-1", 1, 0}} {
		// The year rules out eight digits that end with theirs.
		if day, err := time.Parse(span.layout, text); err == nil && day.Year() >= 1970 {
			return startOfDay(day, zone), startOfDay(day.AddDate(0, span.months, span.days), zone), nil
		}
	}
	for _, layout := range []string{"2006-1-2 15:04:05", "2006-1-2 15:04"} {
		if clock, err := time.Parse(layout, text); err == nil {
			at, err := onlyInstant(clock, zone)
			return at, at, err
		}
	}
	return start, end, errBound
}

// instants lists, earliest first, when a clock in zone shows what wall does in UTC: never, once or twice.
func instants(wall time.Time, zone *time.Location) (found []time.Time) {
	for _, days := range []int{-1, 1} {
		_, offset := wall.AddDate(0, 0, days).In(zone).Zone()
		at := wall.Add(-time.Duration(offset) * time.Second).In(zone)
		if _, actual := at.Zone(); actual == offset && (found == nil || !found[0].Equal(at)) {
			found = append(found, at)
		}
	}
	return found
}

func onlyInstant(wall time.Time, zone *time.Location) (time.Time, error) {
	if found := instants(wall, zone); len(found) == 1 {
		return found[0], nil
	}
	return time.Time{}, errClock
}

// startOfDay is the first midnight or, where daylight saving skips it, the moment of the change.
func startOfDay(day time.Time, zone *time.Location) time.Time {
	if found := instants(day, zone); found != nil {
		return found[0]
	}
	_, change := day.AddDate(0, 0, -1).In(zone).ZoneBounds()
	return change
}

package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// A Line is the series of patch releases that share a major and a minor version.
type Line struct{ Major, Minor uint64 }

// ParseLine reads "1.9". It also takes "v1.9" and "1.9.x".
func ParseLine(text string) (Line, error) {
	v, err := ParseVersion("v" + strings.TrimSuffix(strings.TrimPrefix(text, "v"), ".x") + ".0")
	if err != nil || !v.Stable() {
		return Line{}, fmt.Errorf("%q is not a release line: write it like 1.9", text)
	}
	return v.Line(), nil
}

// First returns the line's first stable version.
func (l Line) First() Version { return newVersion(l.Major, l.Minor, 0, "") }

// Compare returns -1, 0 or 1 as l is older than, the same as or newer than m.
func (l Line) Compare(m Line) int {
	return cmp.Or(cmp.Compare(l.Major, m.Major), cmp.Compare(l.Minor, m.Minor))
}

func (l Line) String() string { return fmt.Sprintf("%d.%d", l.Major, l.Minor) }

// MarshalText returns the text of [Line.String].
func (l Line) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// UnmarshalText reads a line as [ParseLine] does.
func (l *Line) UnmarshalText(text []byte) (err error) {
	*l, err = ParseLine(string(text))
	return err
}

// Support says which lines still get fixes.
type Support struct {
	// Latest is the number of newest lines that are supported.
	Latest int
	// LTS gives the last day of support for lines that outlive that window.
	LTS map[Line]time.Time
}

// Lines returns those of the released lines that are supported at the given time, newest first.
func (s Support) Lines(released []Line, now time.Time) []Line {
	newest := slices.Compact(slices.SortedFunc(slices.Values(released), func(a, b Line) int { return b.Compare(a) }))
	var supported []Line
	for i, line := range newest {
		last, lts := s.LTS[line]
		if i < s.Latest || lts && now.Before(last.AddDate(0, 0, 1)) {
			supported = append(supported, line)
		}
	}
	return supported
}

package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// A Level is the size of a step between two versions.
type Level int

// The levels, in rising order.
const (
	None Level = iota
	Patch
	Minor
	Major
)

func levelNames() []string { return []string{"none", "patch", "minor", "major"} }

// ParseLevel reads "patch", "minor" or "major".
func ParseLevel(name string) (Level, error) {
	level := Level(slices.Index(levelNames(), name))
	if level <= None {
		return None, fmt.Errorf("unknown level %q: use patch, minor or major", name)
	}
	return level, nil
}

func (l Level) String() string { return levelNames()[l] }

// MarshalText returns the level's name.
func (l Level) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// A Version is a Go module version. The zero value stands for no version and
// sorts below all others. Versions can be compared with ==.
type Version struct {
	parsed semver.Version
	set    bool
}

// ParseVersion reads vMAJOR.MINOR.PATCH with an optional pre-release. Go sees
// no other tag as a version, so "1.2.0", "v1.2" and build metadata are errors.
func ParseVersion(text string) (Version, error) {
	bare, ok := strings.CutPrefix(text, "v")
	v, err := semver.StrictNewVersion(bare)
	if !ok || err != nil || v.Metadata() != "" {
		return Version{}, fmt.Errorf("%q is not a module version: write it like v1.2.3 or v1.2.3-rc.1", text)
	}
	return newVersion(v.Major(), v.Minor(), v.Patch(), v.Prerelease()), nil
}

func newVersion(major, minor, patch uint64, pre string) Version {
	return Version{*semver.New(major, minor, patch, pre, ""), true}
}

// IsZero reports whether v stands for no version.
func (v Version) IsZero() bool { return !v.set }

// Stable reports whether v is a version without a pre-release.
func (v Version) Stable() bool { return v.set && v.parsed.Prerelease() == "" }

// Line returns the release line that v belongs to.
func (v Version) Line() Line { return Line{v.parsed.Major(), v.parsed.Minor()} }

// Patch returns the third number of v.
func (v Version) Patch() uint64 { return v.parsed.Patch() }

// Final returns v without its pre-release.
func (v Version) Final() Version {
	if !v.set {
		return v
	}
	return v.withPre("")
}

func (v Version) withPre(pre string) Version {
	return newVersion(v.parsed.Major(), v.parsed.Minor(), v.parsed.Patch(), pre)
}

// Compare returns -1, 0 or 1 as v sorts below, with or above w.
func (v Version) Compare(w Version) int {
	switch {
	case v.set && w.set:
		return v.parsed.Compare(&w.parsed)
	case v.set:
		return 1
	case w.set:
		return -1
	}
	return 0
}

// Raise returns the stable version one step of the given level above v's numbers.
func (v Version) Raise(level Level) Version {
	line := v.Line()
	switch level {
	case Major:
		return newVersion(line.Major+1, 0, 0, "")
	case Minor:
		return newVersion(line.Major, line.Minor+1, 0, "")
	case Patch:
		return newVersion(line.Major, line.Minor, v.Patch()+1, "")
	default:
		return v
	}
}

// StepTo returns the level of the highest number in which w differs from v.
func (v Version) StepTo(w Version) Level {
	switch {
	case v.Line().Major != w.Line().Major:
		return Major
	case v.Line() != w.Line():
		return Minor
	case v.Patch() != w.Patch():
		return Patch
	}
	return None
}

// String returns v with its leading "v", or "" for no version.
func (v Version) String() string {
	if !v.set {
		return ""
	}
	return "v" + v.parsed.String()
}

// MarshalText returns the text of [Version.String].
func (v Version) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText reads what [Version.MarshalText] writes.
func (v *Version) UnmarshalText(text []byte) (err error) {
	*v = Version{}
	if len(text) > 0 {
		*v, err = ParseVersion(string(text))
	}
	return err
}

// A Span is a closed range of versions, as in a retract directive.
type Span struct{ Low, High Version }

// Contains reports whether v lies in the span.
func (s Span) Contains(v Version) bool { return s.Low.Compare(v) <= 0 && v.Compare(s.High) <= 0 }

package publish

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/Masterminds/semver/v3"
)

func TestSnapshotPatternsHoldForEveryCommitAndTimeOfDay(t *testing.T) {
	t.Parallel()
	const commit = "0078127f00000000000000000000000000000000"
	at := time.Date(2019, 11, 24, 21, 10, 0, 0, time.FixedZone("", -5*3600))
	for text, want := range map[string]string{
		"":                               "0-" + commit,
		"0.0.1-g{short}":                 "0.0.1-g0078127",
		"3.0.0-1.{date}{time}.g{short}":  "3.0.0-1.20191125021000.g0078127",
		"0.0.0-dev+{short}":              "0.0.0-dev+0078127",
		"0.0.1-{short}":                  "would give 0.0.1-0078127 for some commits, and a number must not start with 0\n  fix: put a letter before the hash",
		"3.0.0-1.{date}.{time}.g{short}": "would give 3.0.0-1.20191125.021000.gabcdef0 in the morning",
		"0-{time}{short}":                "must not start with 0",
		"1.0.0+{sha}":                    "Helm takes for a release",
		"1.0.0-rc.1":                     "different commits one version",
		"0-{SHA}":                        "unknown placeholder",
		"{sha}":                          "which is no version",
	} {
		p, err := parsePattern(text)
		if err == nil && p.fill(commit, at) != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %q, %v; want %q", text, p.fill(commit, at), err, want)
		}
	}
}

func FuzzAnAcceptedPatternAlwaysGivesAPrerelease(f *testing.F) {
	for _, seed := range []string{"0-{sha}", "0-{short}", "1.2.3-{time}.g{short}", "0-{time}{short}", "0-1{short}.{date}"} {
		f.Add(seed, uint32(0x78127), uint32(7800))
	}
	f.Fuzz(func(t *testing.T, text string, hash, seconds uint32) {
		p, err := parsePattern(text)
		if err != nil {
			return
		}
		version := p.fill(fmt.Sprintf("%07x%s", hash>>4, strings.Repeat("f", 33)), time.Unix(int64(seconds), 0))
		if parsed, err := semver.NewVersion(version); err != nil || parsed.Prerelease() == "" {
			t.Errorf("%q gives %s: %v", text, version, err)
		}
	})
}

package policy_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/dovetail-release/dovetail/policy"
)

func TestOnlyWhatGoSeesIsAVersion(t *testing.T) {
	t.Parallel()
	for text, valid := range map[string]bool{
		"v1.2.3": true, "v0.0.1-rc.1": true, "v1.1.1-0.20240605225346-c7c5068db687": true,
		"1.2.3": false, "v1.2": false, "v1": false, "v01.2.3": false, "v1.2.3+build": false, "v1.2.3-01": false, "V1.2.3": false, "": false,
	} {
		if version, err := policy.ParseVersion(text); (err == nil) != valid || valid && version.String() != text {
			t.Errorf("ParseVersion(%q) = %s, %v", text, version, err)
		}
	}
}

func TestParseLine(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{"1.1": "1.1", "1.10": "1.10", "v0.37.x": "0.37", "1": "", "1.2.3": "", "1.2.3-a": "", "one": ""} {
		if line, err := policy.ParseLine(text); (err != nil) != (want == "") || err == nil && line.String() != want {
			t.Errorf("ParseLine(%q) = %s, %v", text, line, err)
		}
	}
}

func TestSupportLastsThroughItsFinalDay(t *testing.T) {
	t.Parallel()
	last := time.Date(2027, 2, 28, 0, 0, 0, 0, time.UTC)
	support := policy.Support{Latest: 2, LTS: map[policy.Line]time.Time{{Major: 1, Minor: 2}: last}}
	released := []policy.Line{{Major: 1, Minor: 9}, {Major: 1, Minor: 2}, {Major: 1, Minor: 10}, {Major: 1, Minor: 3}, {Major: 1, Minor: 10}}
	for hours, want := range map[time.Duration]string{23: "[1.10 1.9 1.2]", 24: "[1.10 1.9]"} {
		if got := fmt.Sprint(support.Lines(released, last.Add(hours*time.Hour))); got != want {
			t.Errorf("%d hours into the last day: %s, want %s", hours, got, want)
		}
	}
}

func TestWaiverCovers(t *testing.T) {
	t.Parallel()
	member := policy.Finding{Source: policy.GoAPI, Rule: "removed", Subject: "pkg/v1.Foo.Bar"}
	commit := policy.Finding{Source: policy.Commit, Rule: "declared-break", Subject: "1a2b3c4d5"}
	field := policy.Finding{Source: policy.CRD, Rule: "field-removed", Subject: "pools.example.com", Path: ".spec.items[*].size"}
	for _, c := range []struct {
		waiver  policy.Waiver
		finding policy.Finding
		want    bool
	}{
		{policy.Waiver{Subject: "pkg/v1.Foo"}, member, true},
		{policy.Waiver{Subject: "pkg/v1"}, member, true},
		{policy.Waiver{Subject: "pkg/v1.Fo"}, member, false},
		{policy.Waiver{Subject: "pkg/v1.Foo", Rule: "changed"}, member, false},
		{policy.Waiver{Subject: "pkg/v1.Foo", After: v("v1.4.0")}, member, true},
		{policy.Waiver{Subject: "pkg/v1.Foo", After: v("v1.3.0")}, member, false},
		{policy.Waiver{Subject: "1a2b3c4"}, commit, true},
		{policy.Waiver{Subject: "1a2b3c4d5e6f7a8b"}, commit, true},
		{policy.Waiver{Subject: "1a2"}, commit, false},
		{policy.Waiver{Subject: "pools"}, field, false},
		{policy.Waiver{Subject: "pools.example.com", Path: ".spec.items"}, field, true},
		{policy.Waiver{Subject: "pools.example.com", Path: ".spec.item"}, field, false},
	} {
		if got := c.waiver.Covers(c.finding, v("v1.4.0")); got != c.want {
			t.Errorf("%+v covers %s: %t", c.waiver, c.finding.Name(), got)
		}
	}
}

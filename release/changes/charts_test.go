package changes

import (
	"slices"
	"testing"

	"github.com/dovetail-release/dovetail/policy"
)

func TestAChartsCopyOfACRDDoesNotRepeatItsFindings(t *testing.T) {
	t.Parallel()
	var findings []policy.Finding
	for _, f := range []struct{ chart, path, waived string }{
		{"", ".a", ""}, {"", ".b", ""}, {"", ".c", "unused"},
		{"app", ".a", ""}, {"app", ".b", ""}, {"app", ".c", "unused"}, {"app", ".own", ""}, {"crds", ".b", ""},
	} {
		finding := policy.Finding{Source: policy.CRD, Rule: "removed", Verdict: policy.Breaking, Subject: "gears", Path: f.path, Detail: "gone", Waived: f.waived}
		if f.chart != "" {
			finding.Source, finding.Detail = policy.Chart, "in the chart "+f.chart+": gone"
		}
		findings = append(findings, finding)
	}
	var got []string
	for _, f := range foldCopies(findings) {
		got = append(got, f.Path+" "+string(f.Counts())+" "+f.Detail)
	}
	want := []string{
		".a breaking gone", ".b breaking gone", ".c fix gone",
		".a breaking in the chart app: its copy has this change of the CRD, and 1 more", ".c fix in the chart app: its copy has this change of the CRD",
		".own breaking in the chart app: gone", ".b breaking in the chart crds: its copy has this change of the CRD",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

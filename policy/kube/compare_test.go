package kube_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dovetail-release/dovetail/policy"
	"github.com/dovetail-release/dovetail/policy/kube"
)

func TestCompare(t *testing.T) {
	t.Parallel()
	use := func(kind string, floor, ceiling kube.Minor) kube.Use {
		return kube.Use{APIVersion: "g/v1", Kind: kind, File: "a.go", Line: 1, Window: kube.Window{Min: floor, Max: ceiling}}
	}
	side := func(floor, ceiling kube.Minor, uses ...kube.Use) kube.Side {
		return kube.Side{Uses: uses, Declared: kube.Window{Min: floor, Max: ceiling}}
	}
	beta, stable, late, optional := use("Beta", 0, 24), use("Stable", 21, 0), use("Late", 30, 0), use("Optional", 34, 0)
	for name, c := range map[string]struct {
		before, after kube.Side
		want          string
	}{
		"no change":                           {side(20, 24, beta), side(20, 24, beta), ""},
		"from beta to stable":                 {side(0, 0, beta), side(0, 0, stable), "breaking floor-raised Stable; feature ceiling-raised Beta"},
		"from stable to beta":                 {side(0, 0, stable), side(0, 0, beta), "breaking ceiling-lowered Beta; feature floor-lowered Stable"},
		"a floor below the one that held":     {side(0, 0, late), side(0, 0, late, stable), ""},
		"a floor below the declared window":   {side(21, 30), side(21, 30, stable), ""},
		"a floor inside the declared window":  {side(20, 30), side(20, 30, stable), "breaking floor-raised Stable"},
		"a ceiling above the declared window": {side(20, 24), side(20, 24, beta), ""},
		"a ceiling inside it":                 {side(20, 25), side(20, 25, beta), "breaking ceiling-lowered Beta"},
		"a first declaration":                 {side(0, 0), side(26, 30, stable), ""},
		"a declaration that is dropped":       {side(26, 30), side(0, 0), ""},
		"a narrower declaration":              {side(25, 31), side(26, 30), "breaking floor-raised kubernetes.min; breaking ceiling-lowered kubernetes.max"},
		"a wider declaration":                 {side(26, 30), side(25, 31), "feature floor-lowered kubernetes.min; feature ceiling-raised kubernetes.max"},
		"an optional type hides no floor":     {side(0, 0, optional), side(0, 0, optional, late), "breaking floor-raised Late"},
		"each new type has its own finding":   {side(0, 0), side(0, 0, optional, late), "breaking floor-raised Optional; breaking floor-raised Late"},
		"a removal that is only announced":    {side(0, 0), side(0, 0, use("Soon", 0, kube.Newest()+2)), "review ceiling-announced Soon"},
		"a type that the table lacks":         {side(26, 30), side(26, 30, kube.Use{Kind: "New", Unknown: true}), "review unknown-api New"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var got []string
			for _, f := range kube.Compare(c.before, c.after, func(u kube.Use) bool { return u == optional }) {
				words := strings.Fields(f.Name())
				got = append(got, fmt.Sprint(f.Verdict, " ", f.Rule, " ", words[len(words)-1]))
				if (f.Verdict == policy.Breaking) != (f.Action != "") {
					t.Errorf("a %s finding has the action %q", f.Verdict, f.Action)
				}
			}
			if strings.Join(got, "; ") != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestParseMinor(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]kube.Minor{"1.30": 30, "1.3": 0, "v1.3": 3, "1.9": 9, "v1.30.2": 30, "1.30.x": 30, "1,30": 0, "2.1": 0, "1.03": 0, "1.1000": 0, "": 0} {
		if got, err := kube.ParseMinor(text); got != want || (err == nil) != (want != 0) {
			t.Errorf("ParseMinor(%q) = %v, %v", text, got, err)
		}
	}
}

func ExampleTemplates() {
	uses, _ := kube.Templates("charts/widgets", map[string][]byte{
		"templates/budget.yaml": []byte("apiVersion: policy/v1\nkind: PodDisruptionBudget\n"),
	})
	fmt.Println(kube.Implied(uses))
	for _, f := range kube.Compare(kube.Side{}, kube.Side{Uses: uses}, nil) {
		fmt.Println(f.Verdict, f.Name(), f.Detail)
	}
	// Output:
	// 1.21 or later
	// breaking policy/v1 PodDisruptionBudget needs Kubernetes 1.21 (charts/widgets/templates/budget.yaml:1), where 1.20 was enough
}

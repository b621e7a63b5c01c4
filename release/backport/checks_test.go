package backport

import (
	"fmt"
	"maps"
	"strings"
	"testing"
)

func TestWarnsOfABrokenGoAPIAndStillPushes(t *testing.T) {
	f := start(t, files{"core.go": "package core\n\nfunc Count() int { return 1 }\n"})
	body := f.land("fix: body", files{"core.go": "package core\n\nfunc Count() int { return 2 }\n"})
	quiet := f.apply(body, "1.0")
	f.equal("a change of a body", problems(quiet)+strings.Join(quiet.Steps[0].Details, ""), "")

	result := f.plan(f.land("fix: wider", files{"core.go": "package core\n\nfunc Count() int64 { return 2 }\n"}), "1.0")
	f.holds("the plan's problems", problems(result), "may break the Go API on release-v1.0", "Count: changed")
	f.holds("problems", problems(f.carryOut(result)), "breaks the Go API on release-v1.0")
	f.equal("picks", f.titles("v1.0.0..release-v1.0"), "fix: body\nfix: wider")

	f.land("feat: a type", files{"type.go": "package core\n\ntype Size int\n"})
	needsType := f.land("fix: use it", files{"use.go": "package core\n\nfunc Measure() Size { return 0 }\n"})
	f.holds("problems", problems(f.apply(needsType, "1.0")), "unchecked", "Size")
}

func TestWarnsOfABrokenCRD(t *testing.T) {
	crd := func(scope string) files {
		return files{"crds/widgets.yaml": `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.test}
spec:
  group: example.test
  names: {kind: Widget, plural: widgets}
  scope: ` + scope + `
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
`}
	}
	f := start(t, crd("Cluster"))
	f.holds("problems", problems(f.plan(f.land("fix: scope", crd("Namespaced")), "1.0")), "breaks a CRD on release-v1.0", "widgets.example.test")
}

func TestDeclarations(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct {
		before, after string
		compare       bool
		lost          string
	}{
		{"func F(a, b int) { x() }", "// F.\nfunc F(c int,\nd int) { y() }\nfunc g() {}", false, ""},
		{"type T struct{ A int }", "type T struct{\n// A.\nA int `json:\"a\"` }", false, ""},
		{"var V = func() { x() }", "var V = func() { y() }", false, ""},
		{"type T struct{ A int }", "type T struct{ A int; b []int }", true, ""},
		{"var V = 1", "var V = 2.0", true, ""},
		{"type t struct{ A int }", "type t struct{}", true, ""},
		{"func F() {}", "", true, "p.F removed"},
		{"func (T) M() {}", "func (*T) M() {}", true, "p.T.M changed"},
		{"type T struct{ A int; *x.B }", "type T struct{ A uint }", true, "p.T.A changed, p.T.B removed"},
		{"type I interface{ M() }", "type I interface{ M(); N() }", true, "p.I changed"},
		{"const (A = iota; B)", "const (A = iota; C; B)", true, "p.B changed"},
	} {
		before, beforeErr := declare("p/p.go", []byte("package p\n"+tt.before))
		after, afterErr := declare("p/p.go", []byte("package p\n"+tt.after))
		var lost []string
		for _, f := range before.lostIn(after) {
			lost = append(lost, fmt.Sprint(f.Subject, " ", f.Rule))
		}
		if got := strings.Join(lost, ", "); beforeErr != nil || afterErr != nil || got != tt.lost || maps.Equal(before, after) == tt.compare {
			t.Errorf("%s → %s: lost %q, from %v to %v (%v, %v)", tt.before, tt.after, got, before, after, beforeErr, afterErr)
		}
	}
}

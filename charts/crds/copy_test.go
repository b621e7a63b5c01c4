package crds_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/dovetail-release/dovetail/charts/crds"
)

const copiedCRD = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.example.test
spec:
  group: example.test
  names: {kind: Widget, plural: widgets}
  scope: Cluster
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        required: [size, mode]
        x-kubernetes-validations: [{rule: self.size > 0, message: too small}]
        properties:
          size: {type: integer, minimum: 0, default: 0, description: How many.}
          mode: {type: string, enum: [a, b], pattern: '^.$'}
          tags: {type: array, items: {anyOf: [{type: integer}, {type: string}]}}
`

func TestDifferencesCompareMeaning(t *testing.T) {
	t.Parallel()
	original, err := crds.Parse("original", []byte(copiedCRD))
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		old, new string
		kind     crds.DifferenceKind
		want     string
	}{
		{old: "\n", new: " # note\r\n"},
		{old: "[a, b]", new: `["b", 'a']`},
		{old: "[size, mode]", new: "[mode, size]"},
		{old: "How many.", new: "Other words."},
		{old: "self.size > 0, message: too small", new: "'self.size\n            > 0'"},
		{old: "minimum: 0", new: "minimum: 0.0"},
		{old: "type: array,", new: "type: array, x-kubernetes-list-type: atomic,"},
		{old: "{type: integer}, {type: string}", new: "{type: string}, {type: integer}"},
		{old: "'^.$'", new: "'{{ .Values.pattern }}'"},
		{old: "  scope: Cluster\n", new: "  scope: Cluster\n  conversion: {strategy: Webhook}\n"},
		{"too small}", "too small}, {rule: 'true'}", crds.AddsRule, "v1 adds the rule true"},
		{"minimum: 0", "minimum: 0, maximum: 9", crds.Adds, "v1 .size adds maximum 9"},
		{"[size, mode]", "[size, mode, tags]", crds.Adds, "v1 adds the required field tags"},
		{"[size, mode]", "[size]", crds.Departs, "v1 lacks the required field mode"},
		{"[{rule: self.size > 0, message: too small}]", "[]", crds.Departs, "v1 lacks the rule self.size > 0"},
		{"minimum: 0, ", "", crds.Departs, "v1 .size lacks minimum 0"},
		{"default: 0, ", "", crds.Departs, "v1 .size lacks default 0"},
		{"'^.$'", "'^<$'", crds.Departs, `v1 .mode has pattern "^<$" instead of "^.$"`},
		{"[a, b]", "[a, b, c]", crds.Departs, `v1 .mode adds the enum value "c"`},
		{"{type: integer}, {type: string}", "{type: string}", crds.Departs, "v1 .tags[*] lacks or changes a part of anyOf"},
		{"{status: {}}", "{}", crds.Departs, "v1 lacks subresource status {}"},
		{"served: true", "served: false", crds.Departs, "v1 has served: false and storage: true instead of true and true"},
		{"  versions:\n", "  versions:\n  - {name: v1beta1}\n", crds.Departs, "still has the version v1beta1"},
		{"Cluster", "Namespaced", crds.Departs, `has scope "Namespaced" instead of "Cluster"`},
	} {
		copied, err := crds.ParseTemplate("copy", []byte(strings.ReplaceAll(copiedCRD, test.old, test.new)))
		if err != nil || !strings.Contains(copiedCRD, test.old) {
			t.Fatalf("%q: %v", test.old, err)
		}
		got := crds.Differences(original[0], copied[0])
		if fmt.Sprint(got) != "["+test.want+"]" || len(got) > 0 && got[0].Kind != test.kind {
			t.Errorf("with %q for %q: got %v, want %s", test.new, test.old, got, test.want)
		}
	}
}

func folderOf(content string) (crds.Folder, error) {
	return crds.ReadFolder(fstest.MapFS{"crds/all.yaml": {Data: []byte(content)}}, "crds")
}

func TestOnlyTakesDocumentsOutOfABundle(t *testing.T) {
	t.Parallel()
	gadgets := "--- # second\n" + strings.ReplaceAll(copiedCRD, "idget", "adget")
	bundle, err := folderOf(copiedCRD + gadgets)
	if err == nil {
		bundle, err = bundle.Only([]string{"wadgets.example.test"})
	}
	if err != nil || len(bundle.Files) != 1 || string(bundle.Files[0].Data) != gadgets {
		t.Errorf("got %+v, %v", bundle, err)
	}
}

// FuzzMirrorSettles checks that copying a folder onto its own copy removes nothing, whatever the file holds.
func FuzzMirrorSettles(f *testing.F) {
	f.Add(copiedCRD)
	f.Add("\ufeff" + strings.ReplaceAll(copiedCRD, "\n", "\r\n") + "---\nkind: Service\n")
	f.Add(`{"kind": "CustomResourceDefinition", "spec": {"group": "a.b", "names": {"kind": "C", "plural": "cs"}, "versions": [{"name": "v1"}]}}`)
	f.Fuzz(func(t *testing.T, content string) {
		from, err := folderOf(content)
		if err != nil {
			return
		}
		_, _ = from.Only([]string{"widgets.example.test"})
		first, _, err := crds.Mirror(from, crds.Folder{Dir: "copy"}, false, nil)
		if err != nil {
			t.Fatal(err)
		}
		second, remove, err := crds.Mirror(from, crds.Folder{Dir: "copy", Files: first}, false, nil)
		if copied := (crds.Folder{Files: second}); err != nil || len(remove) > 0 || !slices.Equal(copied.Names(), from.Names()) {
			t.Errorf("got %v, %v, %v", copied.Names(), remove, err)
		}
	})
}

package crds_test

import (
	"encoding/json"
	"fmt"
	"log"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dovetail-release/dovetail/charts/crds"
)

// The conformance tests hold the schemas against kubeconform and a real API server.
func TestASchemaDeclaresItsDraftAndUsesItsKeywords(t *testing.T) {
	t.Parallel()
	files, err := crds.JSONSchemas(mustParse(t, edited("maximum: 1000", "maximum: 600, exclusiveMaximum: true, x-kubernetes-validations: [{rule: self > 0}]")))
	var got struct {
		Draft      string `json:"$schema"`
		Properties map[string]any
	}
	if err != nil || json.Unmarshal(files["example.com/widget_v1.json"], &got) != nil || !strings.Contains(got.Draft, "draft-07") {
		t.Fatalf("%v: %s", err, files)
	}
	want := map[string]any{"type": []any{"integer", "null"}, "exclusiveMaximum": 600.0, "default": 1.0}
	if diff := cmp.Diff(want, got.Properties["size"]); diff != "" {
		t.Error(diff)
	}
}

func TestASchemaStaysInItsFolder(t *testing.T) {
	t.Parallel()
	if files, err := crds.JSONSchemas(mustParse(t, edited("group: example.com", "group: ../up"))); err == nil {
		t.Errorf("got %s", files)
	}
}

func ExampleJSONSchemas() {
	all, err := crds.Parse("widgets.yaml", []byte(`
kind: CustomResourceDefinition
spec:
  group: example.com
  names: {kind: Widget, plural: widgets}
  versions: [{name: v1, served: true, storage: true}, {name: v1beta1, served: false}]
`))
	if err != nil {
		log.Fatal(err)
	}
	files, err := crds.JSONSchemas(all)
	if err != nil {
		log.Fatal(err)
	}
	for name := range files {
		fmt.Println(name)
	}
	// Output: example.com/widget_v1.json
}

package crd_test

import (
	"fmt"
	"log"

	"github.com/dovetail-release/dovetail/charts/crds"
	"github.com/dovetail-release/dovetail/policy/crd"
)

func ExampleCompare() {
	read := func(pattern string) []crds.CRD {
		all, err := crds.Parse("widgets.yaml", fmt.Appendf(nil, `
kind: CustomResourceDefinition
spec:
  group: example.com
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      schema:
        openAPIV3Schema:
          properties:
            spec: {type: object, properties: {ttl: {type: string, pattern: '%s'}}}
`, pattern))
		if err != nil {
			log.Fatal(err)
		}
		return all
	}
	for _, f := range crd.Compare(read(`^\d+[smh]$`), read(`^\d+[mh]$`), crd.Options{}) {
		fmt.Println(f.Verdict, f.Name()+":", f.Detail)
		fmt.Println(f.Witness)
	}
	// Output:
	// breaking widgets.example.com v1 .spec.ttl: the pattern no longer accepts "1s"
	// map[apiVersion:example.com/v1 kind:Widget metadata:map[name:example] spec:map[ttl:1s]]
}

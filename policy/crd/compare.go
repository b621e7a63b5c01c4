// Package crd judges the changes between two sets of CustomResourceDefinitions.
package crd

import (
	"maps"
	"reflect"
	"slices"

	"github.com/dovetail-release/dovetail/charts/crds"
	"github.com/dovetail-release/dovetail/policy"
)

// Options is what [Compare] cannot tell from the CRDs. The zero value is ready to use.
type Options struct {
	// Successors gives, for a CRD that a new kind replaces, the name of the new CRD.
	Successors map[string]string
	// StoredBy returns a release before the old one that stored a version of
	// a CRD, or "" if none did. Where it is nil, any version may have been stored.
	StoredBy func(crd, version string) string
}

// Compare returns the findings between two sets of CRDs, which it matches by name.
func Compare(before, after []crds.CRD, _ Options) (found []policy.Finding) {
	for _, old := range before {
		add := func(rule string, verdict policy.Verdict, version, path, detail string) {
			found = append(found, policy.Finding{Source: policy.CRD, Rule: rule, Verdict: verdict, Subject: old.Name, Version: version, Path: path, Detail: detail})
		}
		at := slices.IndexFunc(after, func(c crds.CRD) bool { return c.Name == old.Name })
		if at < 0 {
			add("crd-removed", policy.Breaking, "", "", "the CRD is removed")
			continue
		}
		for _, v := range after[at].Versions {
			if old.Version(v.Name) == nil {
				add("version-added", policy.Feature, v.Name, "", "the version is added")
			}
		}
		for _, v := range old.Versions {
			next := after[at].Version(v.Name)
			if next == nil {
				add("version-removed", policy.Breaking, v.Name, "", "the version is removed")
				continue
			}
			was, is := flatten(v.Schema, "", map[string]crds.Schema{}), flatten(next.Schema, "", map[string]crds.Schema{})
			for _, path := range slices.Sorted(maps.Keys(was)) {
				if s, ok := is[path]; !ok {
					add("field-removed", policy.Breaking, v.Name, path, "the field is removed")
				} else if !reflect.DeepEqual(s, was[path]) {
					add("unknown-keyword", policy.Review, v.Name, path, "the schema changed")
				}
			}
			for _, path := range slices.Sorted(maps.Keys(is)) {
				if _, ok := was[path]; !ok {
					add("field-added", policy.Feature, v.Name, path, "the field is added")
				}
			}
		}
	}
	for _, c := range after {
		if !slices.ContainsFunc(before, func(old crds.CRD) bool { return c.Name == old.Name }) {
			found = append(found, policy.Finding{Source: policy.CRD, Rule: "crd-added", Verdict: policy.Feature, Subject: c.Name, Detail: "the CRD is added"})
		}
	}
	return found
}

func flatten(s *crds.Schema, path string, into map[string]crds.Schema) map[string]crds.Schema {
	if s == nil {
		return into
	}
	own := *s
	own.Line, own.Description, own.Properties, own.Items, own.AdditionalProperties, own.AnyOf = 0, "", nil, nil, nil, nil
	into[path] = own
	for name, property := range s.Properties {
		flatten(property, path+"."+name, into)
	}
	return flatten(s.Items, path+"[*]", flatten(s.AdditionalProperties, path+"{*}", into))
}

package chart

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/dovetail-release/dovetail/charts/crds"
	"github.com/dovetail-release/dovetail/policy"
	"github.com/dovetail-release/dovetail/policy/crd"
)

var crdKind = regexp.MustCompile(`kind["']?\s*:\s*["']?CustomResourceDefinition\b`)

// A manifest is the CRDs of a changed file.
type manifest struct {
	name          string
	before, after []crds.CRD
}

// collect reports whether a changed file holds CRDs, and keeps them for [comparison.crds].
func (c *comparison) collect(name, file string, before, after []byte) bool {
	parse := crds.ParseTemplate
	switch {
	case strings.HasPrefix(name, "crds/") && slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(name)):
		parse = crds.Parse
	case !isTemplate(name) || !crdKind.Match(before) && !crdKind.Match(after):
		return false
	}
	old, oldErr := parse(cmp.Or(file, name), before)
	now, newErr := parse(cmp.Or(file, name), after)
	if err := errors.Join(oldErr, newErr); err != nil {
		c.add(policy.Finding{Rule: "crd-unreadable", Verdict: policy.Review, File: file, Detail: fmt.Sprintf("%s changed, and its CRDs cannot be compared: %v", name, err)})
		return true
	}
	if len(old)+len(now) == 0 {
		return false
	}
	c.manifests = append(c.manifests, manifest{name, old, now})
	return true
}

// crds compares all changed files at once, since a CRD may move between them. The
// repository's own CRDs are reported in full elsewhere, so the harmless changes of a copy get one line.
func (c *comparison) crds() {
	var before, after []crds.CRD
	var files []string
	for _, m := range c.manifests {
		before, after, files = append(before, m.before...), append(after, m.after...), append(files, m.name)
	}
	found := crd.Compare(before, after, c.options.CRDs)
	var features []string
	for _, f := range found {
		switch f.Verdict {
		case policy.Breaking, policy.Review:
			f.Detail, f.Action = "in the chart "+c.name+": "+f.Detail, ""
			c.add(f)
		case policy.Feature:
			features = append(features, f.Name())
		case policy.Fix:
		}
	}
	if len(features) > 0 {
		c.add(policy.Finding{Rule: "crd-extended", Verdict: policy.Feature, Detail: "its CRDs gain or widen " + list(slices.Compact(slices.Sorted(slices.Values(features))))})
	} else if len(files) > 0 && !slices.ContainsFunc(found, func(f policy.Finding) bool { return f.Verdict != policy.Fix }) {
		c.add(policy.Finding{Rule: "crd-changed", Verdict: policy.Fix, Detail: list(files) + " changed"})
	}
}

// patternVerdict judges a changed regular expression as it would be judged in a CRD.
func patternVerdict(before, after string) policy.Verdict {
	holding := func(pattern string) []crds.CRD {
		field := &crds.Schema{Type: "string", Pattern: pattern}
		root := &crds.Schema{Type: "object", Properties: map[string]*crds.Schema{"spec": field}}
		return []crds.CRD{{Name: "values", Versions: []crds.Version{{Name: "v1", Served: true, Storage: true, Schema: root}}}}
	}
	found := crd.Compare(holding(before), holding(after), crd.Options{})
	if policy.Sort(found); len(found) == 0 {
		return policy.Fix
	}
	return found[0].Verdict
}

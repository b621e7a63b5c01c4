package chart

import (
	"encoding/json"
	"reflect"

	"go.yaml.in/yaml/v3"

	"github.com/dovetail-release/dovetail/policy"
)

// A schema is a JSON Schema of any draft. Nil admits everything.
type schema = map[string]any

// A schemaComparison walks two values.schema.json files side by side.
type schemaComparison struct {
	*comparison
	file             string
	oldRoot, newRoot any
	// seen ends the walk where references form a cycle, or lead to one definition many times.
	seen map[visit]bool
}

type visit struct {
	before, after uintptr
	vague         bool
}

// A spot is a place in the values.
type spot struct {
	path string
	// before and after are its defaults, where it has any.
	before, after *yaml.Node
	// vague is set below anyOf and the like, where a tighter part need not tighten the whole.
	vague bool
}

func (c *comparison) schemas(file, key string, before, after []byte, oldValues, newValues *yaml.Node) {
	s := schemaComparison{comparison: c, file: file, seen: map[visit]bool{}}
	// A chart loads only with a schema that is JSON, and an absent one stays nil.
	_, _ = json.Unmarshal(before, &s.oldRoot), json.Unmarshal(after, &s.newRoot)
	s.compare(spot{path: key, before: oldValues, after: newValues}, s.oldRoot, s.newRoot)
}

func (s *schemaComparison) report(at spot, verdict policy.Verdict, keyword string, before, after any) {
	f := policy.Finding{Rule: "schema-tightened", Verdict: verdict, Path: at.path, File: s.file, Detail: "values.schema.json tightens " + keyword}
	if at.vague || verdict == policy.Review {
		f.Rule, f.Verdict, f.Detail = "schema-changed", policy.Review, "values.schema.json changes "+keyword+", and may refuse values that it took"
	} else if verdict != policy.Breaking {
		return
	}
	if before != nil {
		f.Before = keyword + ": " + asJSON(before)
	}
	if after != nil {
		f.After = keyword + ": " + asJSON(after)
	}
	s.add(f)
}

func (s *schemaComparison) compare(at spot, before, after any) {
	switch {
	case before == false:
		return
	case after == false:
		s.report(at, policy.Breaking, "the keys that are allowed", nil, nil)
		return
	}
	oldRaw, _ := before.(schema)
	newRaw, _ := after.(schema)
	key := visit{reflect.ValueOf(oldRaw).Pointer(), reflect.ValueOf(newRaw).Pointer(), at.vague}
	if s.seen[key] || newRaw == nil && !at.vague || oldRaw == nil && newRaw == nil {
		return
	}
	s.seen[key] = true
	old, now := dereference(s.oldRoot, oldRaw), dereference(s.newRoot, newRaw)
	s.properties(at, old, now)
	for _, keyword := range union(old, now) {
		a, b := old[keyword], now[keyword]
		// Dropping a keyword admits more, unless it was what let keys past additionalProperties.
		if b == nil && !at.vague && keyword != "patternProperties" {
			continue
		}
		switch keyword {
		case "items", "additionalProperties":
			s.parts(spot{path: at.path + "[*]", vague: at.vague}, keyword, a, b)
		case "allOf":
			s.parts(at, keyword, a, b)
		case "anyOf", "oneOf", "not", "if", "then", "else", "contains", "propertyNames", "prefixItems", "additionalItems", "unevaluatedItems", "unevaluatedProperties":
			s.parts(spot{path: at.path, vague: true}, keyword, a, b)
		case "patternProperties", "dependentSchemas":
			oldParts, _ := a.(schema)
			newParts, _ := b.(schema)
			for _, name := range union(oldParts, newParts) {
				s.parts(spot{path: at.path + "[*]", vague: true}, keyword, oldParts[name], newParts[name])
			}
		case "required":
			s.required(at, a, b)
		default:
			if verdict := judge(keyword, a, b); verdict != "" {
				s.report(at, verdict, keyword, a, b)
			}
		}
	}
}

// parts compares what a keyword holds: a schema, or a list of them.
func (s *schemaComparison) parts(at spot, keyword string, before, after any) {
	old, wasList := before.([]any)
	now, isList := after.([]any)
	switch {
	case keyword == "allOf" && !at.vague:
		for i, part := range now {
			var was any
			if i < len(old) {
				was = old[i]
			}
			s.compare(at, was, part)
		}
	case wasList != isList || len(old) != len(now):
		s.report(at, policy.Review, keyword, nil, nil)
	case isList:
		for i := range now {
			s.compare(at, old[i], now[i])
		}
	default:
		s.compare(at, before, after)
	}
}

func (s *schemaComparison) properties(at spot, before, after schema) {
	old, _ := before["properties"].(schema)
	now, _ := after["properties"].(schema)
	oldDefaults, newDefaults := fields(at.before), fields(at.after)
	for _, name := range union(old, now) {
		child := spot{below(at.path, name), oldDefaults[name], newDefaults[name], at.vague}
		a, b := old[name], now[name]
		if a == nil && child.before == nil && !at.vague {
			// Nobody had a reason to set a key that neither the schema nor the values knew.
			if child.after == nil {
				s.add(policy.Finding{Rule: "value-added", Verdict: policy.Feature, Path: child.path, File: s.file, Detail: "the key is new in values.schema.json"})
			}
			continue
		}
		if a == nil {
			a = before["additionalProperties"]
		}
		if b == nil {
			b = after["additionalProperties"]
		}
		s.compare(child, a, b)
	}
}

func (s *schemaComparison) required(at spot, before, after any) {
	oldDefaults, newDefaults, was := fields(at.before), fields(at.after), members(before)
	for _, item := range asList(after) {
		name, _ := item.(string)
		// A new key with a default is there whatever the user sets.
		if isNew := oldDefaults[name] == nil && newDefaults[name] != nil && kind(newDefaults[name]) != "null"; !isNew && !was[asJSON(item)] {
			s.report(spot{path: below(at.path, name), vague: at.vague}, policy.Breaking, "required", before, after)
		}
	}
}

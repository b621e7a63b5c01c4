package chart

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/dovetail-release/dovetail/policy"
)

// judge weighs a keyword that holds no schema. It returns "" where nothing that counts has changed.
func judge(keyword string, before, after any) policy.Verdict {
	a, wasNumber := before.(float64)
	b, isNumber := after.(float64)
	tighter := before == nil
	switch keyword {
	case "type":
		now := members(after)
		tighter = tighter || slices.ContainsFunc(asList(before), func(t any) bool { return !now[asJSON(t)] && (t != "integer" || !now[`"number"`]) })
	case "enum":
		now := members(after)
		tighter = tighter || slices.ContainsFunc(asList(before), func(item any) bool { return !now[asJSON(item)] })
	case "minimum", "exclusiveMinimum":
		tighter = after != false && (!wasNumber || !isNumber || b > a)
	case "minLength", "minItems", "minProperties", "minContains":
		tighter = b > a
	case "maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties", "maxContains":
		tighter = after != false && (!wasNumber || !isNumber || b < a)
	case "multipleOf":
		tighter = tighter || a/b != float64(int64(a/b))
	case "uniqueItems":
		tighter = after == true
	case "const", "format":
		tighter = true
	case "pattern", "$ref", "$dynamicRef", "dependencies", "dependentRequired":
	default:
		return ""
	}
	oldText, _ := before.(string)
	newText, _ := after.(string)
	switch {
	case reflect.DeepEqual(before, after):
		return ""
	case after == nil:
		return policy.Fix
	case tighter:
		return policy.Breaking
	case keyword == "pattern":
		return patternVerdict(oldText, newText)
	case keyword[0] == '$' || strings.HasPrefix(keyword, "dependen"):
		return policy.Review
	}
	return policy.Fix
}

func asList(value any) []any {
	if items, ok := value.([]any); ok || value == nil {
		return items
	}
	return []any{value}
}

func members(value any) map[string]bool {
	set := map[string]bool{}
	for _, item := range asList(value) {
		set[asJSON(item)] = true
	}
	return set
}

// dereference lays a schema over the one in the same file that its $ref names.
func dereference(root any, s schema) schema {
	const maxHops = 16
	for range maxHops {
		ref, _ := s["$ref"].(string)
		target, ok := lookup(root, ref).(schema)
		if !ok {
			break
		}
		merged := maps.Clone(target)
		for keyword, value := range s {
			if keyword != "$ref" {
				merged[keyword] = value
			}
		}
		s = merged
	}
	return s
}

func lookup(node any, ref string) any {
	steps := strings.Split(ref, "/")
	if steps[0] != "#" {
		return nil
	}
	for _, step := range steps[1:] {
		switch parent := node.(type) {
		case schema:
			node = parent[strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")]
		case []any:
			i, err := strconv.Atoi(step)
			if err != nil || i < 0 || i >= len(parent) {
				return nil
			}
			node = parent[i]
		default:
			return nil
		}
	}
	return node
}

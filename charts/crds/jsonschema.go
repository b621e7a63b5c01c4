package crds

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// JSONSchemas returns a JSON Schema for each served version of the CRDs, by its
// path in the layout of the CRDs catalog: <group>/<lowercase kind>_<version>.json.
//
// A schema refuses unknown fields where the API server would prune them, and
// allows null and omission where the server would drop the null or fill in a
// default. It cannot hold CEL rules. The same CRDs give the same bytes.
func JSONSchemas(all []CRD) (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, c := range all {
		for _, v := range c.Versions {
			if !v.Served {
				continue
			}
			name := c.CatalogName(v.Name) + ".json"
			if !catalogPath.MatchString(name) {
				return nil, fmt.Errorf("%s:%d: %q is no file name: the group, kind and version must be DNS names", c.File, c.Line, name)
			}
			if files[name] != nil {
				return nil, fmt.Errorf("%s:%d: another CRD of %s has the kind %s too: remove one", c.File, c.Line, c.Group, c.Names.Kind)
			}
			var text bytes.Buffer
			encoder := json.NewEncoder(&text)
			encoder.SetEscapeHTML(false)
			encoder.SetIndent("", "  ")
			if err := encoder.Encode(exportRoot(c, v)); err != nil {
				return nil, fmt.Errorf("%s:%d: %w", c.File, v.Line, err)
			}
			files[name] = text.Bytes()
		}
	}
	return files, nil
}

var catalogPath = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]*/[a-z0-9-]+_[a-z0-9-]+\.json$`)

// CatalogName returns the path of a version in the CRDs catalog, without an extension.
func (c CRD) CatalogName(version string) string {
	return c.Group + "/" + strings.ToLower(c.Names.Kind) + "_" + version
}

type object = map[string]any

func exportRoot(c CRD, v Version) object {
	root := *v.Schema
	root.Type, root.EmbeddedResource = "object", true
	out := export(&root, false)
	out["$schema"] = "http://json-schema.org/draft-07/schema#"
	properties := out["properties"].(object)
	properties["apiVersion"].(object)["enum"] = []any{c.Group + "/" + v.Name}
	properties["kind"].(object)["enum"] = []any{c.Names.Kind}
	return out
}

// export converts the schema of a value. With droppable, the server takes null for an omission.
func export(s *Schema, droppable bool) object {
	if s.EmbeddedResource {
		s = asResource(s)
	}
	out := constraints(s)
	properties := object{}
	for name, property := range s.Properties {
		properties[name] = export(property, !slices.Contains(s.Required, name))
	}
	set(out, "properties", properties, len(properties) > 0)
	required := slices.DeleteFunc(slices.Clone(s.Required), func(name string) bool {
		return s.Properties[name] != nil && s.Properties[name].Default != nil
	})
	set(out, "required", slices.Compact(slices.Sorted(slices.Values(required))), len(required) > 0)
	if s.AdditionalProperties != nil {
		out["additionalProperties"] = export(s.AdditionalProperties, true)
	} else if !s.PreserveUnknownFields && (s.Type == "object" || s.Type == "" && !s.IntOrString) {
		out["additionalProperties"] = false
	}
	if s.Items != nil {
		out["items"] = export(s.Items, false)
	}
	types := []string{s.Type}
	if s.IntOrString {
		types = []string{"integer", "string"}
	}
	dropped := !s.Nullable && (droppable || s.Default != nil)
	if dropped && len(s.Enum) > 0 && !slices.Contains(s.Enum, nil) {
		out["enum"] = append(slices.Clip(s.Enum), nil)
	}
	if branches := alternatives(s); dropped || s.Nullable {
		types = append(types, "null")
		// The server holds no null against anyOf and its kin.
		set(out, "if", object{"type": "null"}, len(branches) > 0)
		set(out, "else", branches, len(branches) > 0)
	} else {
		maps.Copy(out, branches)
	}
	set(out, "type", types, types[0] != "")
	set(out, "type", types[0], types[0] != "" && len(types) == 1)
	return out
}

// asResource adds the fields that the server keeps in every resource, whatever its schema says.
func asResource(s *Schema) *Schema {
	own := *s
	own.Properties = map[string]*Schema{"apiVersion": {Type: "string"}, "kind": {Type: "string"}, "metadata": {Type: "object"}}
	maps.Copy(own.Properties, s.Properties)
	metadata := *own.Properties["metadata"]
	metadata.PreserveUnknownFields = true
	own.Properties["metadata"] = &metadata
	own.Required = append(slices.Clip(s.Required), "apiVersion", "kind")
	return &own
}

func set(out object, key string, value any, when bool) {
	if when {
		out[key] = value
	}
}

// goOnly matches the syntax that JSON Schema's regular expressions lack, or read differently.
var goOnly = regexp.MustCompile(`\(\?[^:]|\\[AzQpPC]|\\x\{|\[:\^?[a-z]+:\]`)

// constraints converts the keywords that say nothing of the values below.
func constraints(s *Schema) object {
	out := object{}
	set(out, "title", s.Title, s.Title != "")
	set(out, "description", s.Description, s.Description != "")
	set(out, "default", s.Default, s.Default != nil)
	set(out, "examples", []any{s.Example}, s.Example != nil)
	set(out, "enum", s.Enum, len(s.Enum) > 0)
	set(out, "pattern", s.Pattern, s.Pattern != "" && !goOnly.MatchString(s.Pattern))
	// JSON Schema gives the other formats another meaning, or none.
	set(out, "format", s.Format, slices.Contains([]string{"date", "date-time", "ipv4", "ipv6"}, s.Format))
	set(out, "uniqueItems", true, s.ListType == "set")
	set(out, "multipleOf", s.MultipleOf, s.MultipleOf != nil)
	set(out, "minimum", s.Minimum, s.Minimum != nil && !s.ExclusiveMinimum)
	set(out, "maximum", s.Maximum, s.Maximum != nil && !s.ExclusiveMaximum)
	set(out, "exclusiveMinimum", s.Minimum, s.Minimum != nil && s.ExclusiveMinimum)
	set(out, "exclusiveMaximum", s.Maximum, s.Maximum != nil && s.ExclusiveMaximum)
	for key, size := range map[string]*int64{
		"minLength": s.MinLength, "maxLength": s.MaxLength, "minItems": s.MinItems, "maxItems": s.MaxItems,
		"minProperties": s.MinProperties, "maxProperties": s.MaxProperties,
	} {
		set(out, key, size, size != nil)
	}
	return out
}

func alternatives(s *Schema) object {
	out := object{}
	for key, branches := range map[string][]*Schema{"allOf": s.AllOf, "anyOf": s.AnyOf, "oneOf": s.OneOf} {
		// The type list says what these two branches do.
		if s.IntOrString && len(branches) > 0 && !slices.ContainsFunc(branches, func(b *Schema) bool { return b.Type == "" }) {
			continue
		}
		exported := make([]object, len(branches))
		for i, branch := range branches {
			exported[i] = exportBranch(branch)
		}
		set(out, key, exported, len(exported) > 0)
	}
	if s.Not != nil {
		out["not"] = exportBranch(s.Not)
	}
	return out
}

// exportBranch converts a schema inside anyOf or its kin, which only validates and prunes nothing.
func exportBranch(s *Schema) object {
	out := constraints(s)
	maps.Copy(out, alternatives(s))
	properties := object{}
	for name, property := range s.Properties {
		properties[name] = exportBranch(property)
	}
	set(out, "properties", properties, len(properties) > 0)
	set(out, "required", s.Required, len(s.Required) > 0)
	set(out, "type", s.Type, s.Type != "")
	if s.Items != nil {
		out["items"] = exportBranch(s.Items)
	}
	return out
}

package config

import (
	"encoding/json"
	"reflect"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/dovetail-release/dovetail/policy"
)

// SchemaFileName is where a repository keeps the result of [Schema].
const SchemaFileName = ".dovetail.schema.json"

// Schema returns a JSON Schema of the config for editors. It comes from the types and tags that [Parse] checks against.
func Schema() ([]byte, error) {
	schema := schemaOf(reflect.TypeFor[Config](), "", true)
	schema.Schema, schema.Title = "http://json-schema.org/draft-07/schema#", FileName
	data, err := json.MarshalIndent(schema, "", "  ")
	return append(data, '\n'), err
}

// schemaOf allows null everywhere, since a key with no value counts as absent.
// Whole is false under "lines", whose entries give only what differs.
func schemaOf(t reflect.Type, tag reflect.StructTag, whole bool) *jsonschema.Schema {
	of := func(types ...string) *jsonschema.Schema { return &jsonschema.Schema{Types: append(types, "null")} }
	switch is := tag.Get("is"); {
	case t == reflect.TypeFor[policy.Version]() || t == reflect.TypeFor[time.Time]() || t == reflect.TypeFor[time.Duration]():
		return of("string")
	case t.Kind() == reflect.Struct:
		return structSchema(t, whole)
	case t.Kind() == reflect.Map:
		s := of("object")
		s.AdditionalProperties = schemaOf(t.Elem(), tag, t.Elem() != reflect.TypeFor[Config]())
		if keys := tag.Get("keys"); keys != "" {
			s.PropertyNames = enum(keys)
		}
		return s
	case t.Kind() == reflect.Slice:
		s := of("array")
		if t == reflect.TypeFor[List]() {
			s = of("array", "string")
		}
		s.Items = schemaOf(t.Elem(), tag, true)
		return s
	case t.Kind() == reflect.Bool:
		return of("boolean")
	case t.Kind() == reflect.Int:
		return of("integer")
	case strings.Contains(is, "|"):
		s := enum(is)
		s.Enum = append(s.Enum, nil)
		return s
	case is == "minor":
		return of("string", "number")
	}
	return of("string")
}

func structSchema(t reflect.Type, whole bool) *jsonschema.Schema {
	s := &jsonschema.Schema{
		Types: []string{"object", "null"}, Properties: map[string]*jsonschema.Schema{},
		AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}},
	}
	for i, key := range keysOf(t) {
		field := t.Field(i)
		if key == "lines" && !whole {
			continue
		}
		s.Properties[key], s.PropertyOrder = schemaOf(field.Type, field.Tag, whole), append(s.PropertyOrder, key)
		s.Properties[key].Description = field.Tag.Get("doc")
		if whole && field.Tag.Get("need") != "" {
			s.Required = append(s.Required, key)
		}
	}
	return s
}

func enum(choices string) *jsonschema.Schema {
	s := &jsonschema.Schema{}
	for choice := range strings.SplitSeq(choices, "|") {
		s.Enum = append(s.Enum, choice)
	}
	return s
}

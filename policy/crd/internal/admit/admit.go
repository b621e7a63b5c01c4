// Package admit does to an object what the API server does: it prunes unknown
// fields, fills in defaults and validates. Where it cannot be sure of the
// server's answer it says so, and the object is then no witness.
//
// Values are decoded JSON, as in package crds, and are never changed.
package admit

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/dovetail-release/dovetail/charts/crds"
	"github.com/dovetail-release/dovetail/policy/crd/internal/rule"
)

// A Violation is one reason for which the server does not store a value as it was sent.
type Violation struct {
	Path Path
	// Keyword is the schema keyword that the value breaks, or one of the constants below.
	Keyword string
	// Rule is set for the keywords [RuleFails] and [RuleErrs], and may be for [Unsure].
	Rule *rule.Rule
}

// The keywords of violations that no one schema keyword stands for.
const (
	Pruned    = "pruned"
	RuleFails = "rule"
	RuleErrs  = "rule error"
	Unsure    = "unsure"
)

// A Server judges values. It is not safe for concurrent use.
type Server struct {
	Rules    rule.Set
	patterns map[string]*regexp.Regexp
	runs     map[run][]Violation
	defaults map[*crds.Schema]map[string]any
	// Work counts the values that have been validated and the cost of their rules, so that a search can limit itself.
	Work int
}

// NewServer returns a server that has judged nothing yet.
func NewServer() *Server {
	return &Server{patterns: map[string]*regexp.Regexp{}, runs: map[run][]Violation{}, defaults: map[*crds.Schema]map[string]any{}}
}

// Create returns what the server objects to in a new value of schema s.
func (srv *Server) Create(s *crds.Schema, value any) []Violation { return srv.Update(s, value, nil) }

// Update returns what the server objects to when value replaces stored.
// It does not excuse a violation in a field that the update leaves as it was.
func (srv *Server) Update(s *crds.Schema, value, stored any) []Violation {
	c := check{Server: srv}
	if stored != nil {
		stored = (&check{Server: srv}).coerce(s, stored, nil)
	}
	c.validate(s, c.coerce(s, value, nil), stored, nil)
	return c.violations
}

// Accepts reports whether the server surely stores a new value as it was sent, defaults aside.
func (srv *Server) Accepts(s *crds.Schema, value any) bool { return len(srv.Create(s, value)) == 0 }

type check struct {
	*Server
	violations []Violation
}

func (c *check) report(path Path, keyword string) {
	c.violations = append(c.violations, Violation{Path: path, Keyword: keyword})
}

// coerce returns the value without its unknown fields and with its defaults.
func (c *check) coerce(s *crds.Schema, value any, path Path) any {
	if value == nil && s != nil && !s.Nullable {
		value = s.Default
	}
	switch value := value.(type) {
	case []any:
		if s == nil || s.Items == nil {
			return value
		}
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = c.coerce(s.Items, item, path.To(Items))
		}
		return list
	case map[string]any:
		return c.coerceObject(s, value, path)
	}
	return value
}

func (c *check) coerceObject(s *crds.Schema, value map[string]any, path Path) any {
	object := make(map[string]any, len(value))
	for _, name := range slices.Sorted(maps.Keys(value)) {
		switch field, below := value[name], Below(s, name); {
		case below == nil && s.PreserveUnknownFields:
			object[name] = field
		case below == nil, field == nil && !below.Nullable && below.Default == nil:
			c.report(path.To(name), Pruned)
		default:
			object[name] = c.coerce(below, field, path.To(stepTo(s, name)))
		}
	}
	for name, value := range c.defaultsOf(s) {
		if _, set := object[name]; !set {
			object[name] = value
		}
	}
	return object
}

// defaultsOf remembers the defaults of an object's fields, so that judging a small value of a wide schema stays cheap.
func (srv *Server) defaultsOf(s *crds.Schema) map[string]any {
	if known, ok := srv.defaults[s]; ok {
		return known
	}
	defaults := map[string]any{}
	for name, property := range s.Properties {
		if property.Default != nil {
			// The server prunes a default too, but that is no fault of the value.
			defaults[name] = (&check{Server: srv}).coerce(property, property.Default, nil)
		}
	}
	srv.defaults[s] = defaults
	return defaults
}

func stepTo(s *crds.Schema, name string) string {
	if s.Properties[name] != nil {
		return name
	}
	return Values
}

// Schema returns the schema of a whole manifest: that of the version, with the
// fields spelled out that the server adds to every resource, also to an embedded one.
func Schema(c crds.CRD, v crds.Version) *crds.Schema {
	root := withEmbedded(v.Schema)
	root.Type = "object"
	addMeta(root, c.Group+"/"+v.Name, c.Names.Kind)
	name := crds.Schema{Type: "string"}
	if own := (Path{"metadata", "name"}).In(v.Schema); own != nil {
		name = *own
	}
	name.Example = "example"
	name.AllOf = append(slices.Clip(name.AllOf), &crds.Schema{Pattern: subdomain, MaxLength: new(int64(253))})
	root.Properties["metadata"] = &crds.Schema{Type: "object", Required: []string{"name"}, Properties: map[string]*crds.Schema{"name": &name}}
	root.Required = append(root.Required, "metadata")
	addSubresources(root, v)
	return root
}

// addSubresources spells out what the server does because of a version's subresources.
func addSubresources(root *crds.Schema, v crds.Version) {
	if status := root.Properties["status"]; status != nil && v.Subresources["status"] != nil {
		// A new object is validated without its status, also a defaulted one.
		status.Default = nil
	}
	scale, _ := v.Subresources["scale"].(map[string]any)
	for _, key := range []string{"specReplicasPath", "statusReplicasPath"} {
		path, _ := scale[key].(string)
		replicas := Path(strings.Split(strings.TrimPrefix(path, "."), ".")).In(root)
		if replicas == nil || replicas.Type != "integer" {
			continue
		}
		if replicas.Minimum == nil || *replicas.Minimum < 0 {
			replicas.Minimum, replicas.ExclusiveMinimum = new(0.0), false
		}
	}
}

func withEmbedded(s *crds.Schema) *crds.Schema {
	if s == nil {
		return nil
	}
	own := *s
	own.Items, own.AdditionalProperties = withEmbedded(s.Items), withEmbedded(s.AdditionalProperties)
	own.Properties = make(map[string]*crds.Schema, len(s.Properties))
	for name, property := range s.Properties {
		own.Properties[name] = withEmbedded(property)
	}
	if s.EmbeddedResource {
		addMeta(&own, "v1", "ConfigMap")
		own.Properties["metadata"] = &crds.Schema{Type: "object"}
	}
	return &own
}

func addMeta(s *crds.Schema, apiVersion, kind string) {
	for name, value := range map[string]string{"apiVersion": apiVersion, "kind": kind} {
		field := crds.Schema{Type: "string"}
		if own := s.Properties[name]; own != nil {
			field = *own
		}
		if len(field.Enum) == 0 || !s.EmbeddedResource {
			field.Enum, field.Default = []any{value}, nil
		}
		s.Properties[name] = &field
	}
	s.Required = append(slices.Clip(s.Required), "apiVersion", "kind")
}

package goapi

import (
	"go/types"
	"maps"
	"slices"
	"strings"
)

// An exposure is the named types that a user of some packages can get hold of.
// It looks into the module's own types, but not into those of dependencies.
type exposure struct {
	api   *API
	names map[*types.TypeName]bool
	// interfaces holds literals too, and so ends the cycles that they can form.
	interfaces map[*types.Interface]bool
}

// exposed starts from the packages for whose folder from is true, or from all if it is nil.
func (a *API) exposed(from func(dir string) bool) exposure {
	e := exposure{a, map[*types.TypeName]bool{}, map[*types.Interface]bool{}}
	for dir, p := range a.public {
		if from == nil || from(dir) {
			for _, object := range exported(p) {
				e.add(object.Type())
			}
		}
	}
	return e
}

func (e exposure) sorted() []*types.TypeName {
	return slices.SortedFunc(maps.Keys(e.names), func(a, b *types.TypeName) int { return strings.Compare(fullName(a), fullName(b)) })
}

func (e exposure) add(t types.Type) {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		e.named(t)
	case *types.Map:
		e.add(t.Key())
		e.add(t.Elem())
	case interface{ Elem() types.Type }:
		e.add(t.Elem())
	case *types.Signature:
		e.constraints(t.TypeParams())
		for _, v := range slices.AppendSeq(slices.Collect(t.Params().Variables()), t.Results().Variables()) {
			e.add(v.Type())
		}
	case *types.Struct:
		for field := range t.Fields() {
			if field.Exported() || field.Embedded() {
				e.add(field.Type())
			}
		}
	case *types.Interface:
		if e.interfaces[t] {
			return
		}
		e.interfaces[t] = true
		for embedded := range t.EmbeddedTypes() {
			e.add(embedded)
		}
		for method := range t.ExplicitMethods() {
			e.method(method)
		}
	case *types.Union:
		for term := range t.Terms() {
			e.add(term.Type())
		}
	}
}

func (e exposure) named(t *types.Named) {
	for argument := range t.TypeArgs().Types() {
		e.add(argument)
	}
	t = t.Origin()
	if e.names[t.Obj()] || t.Obj().Pkg() == nil {
		return
	}
	if e.names[t.Obj()] = true; !e.api.owns(t.Obj()) {
		return
	}
	e.constraints(t.TypeParams())
	e.add(t.Underlying())
	for method := range t.Methods() {
		e.method(method)
	}
}

func (e exposure) method(m *types.Func) {
	if m.Exported() {
		e.add(m.Type())
	}
}

func (e exposure) constraints(parameters *types.TypeParamList) {
	for parameter := range parameters.TypeParams() {
		e.add(parameter.Constraint())
	}
}

package goapi

import (
	"go/types"
	"slices"
)

// A breadth says which type arguments new constraints take, against the old ones.
type breadth int

const (
	equal breadth = iota
	wider
	// narrower is any change that some instantiation or call does not survive.
	narrower
)

func typeParameters(t types.Type) *types.TypeParamList {
	if generic, ok := t.(interface{ TypeParams() *types.TypeParamList }); ok {
		return generic.TypeParams()
	}
	return nil
}

// compareParameters compares the type parameters of two signatures, types or aliases.
func (d *Diff) compareParameters(old, next types.Type) breadth {
	before, after := typeParameters(old), typeParameters(next)
	if before.Len() != after.Len() {
		return narrower
	}
	_, called := old.(*types.Signature)
	all := equal
	for i := range before.Len() {
		one := d.compareConstraint(before.At(i).Constraint(), after.At(i).Constraint())
		if one == wider && called && losesInference(before.At(i), after.At(i)) {
			one = narrower
		}
		all = max(all, one)
	}
	return all
}

// compareConstraint goes by what a constraint admits, however it is written.
// One that keeps its name counts as equal, since its changes are reported under that name.
func (d *Diff) compareConstraint(old, next types.Type) breadth {
	name := nameOf(old)
	hidden := name != nil && d.old.owns(name) && !d.old.nameable(name)
	if name != nil && !hidden && d.corresponds(old, next) {
		return equal
	}
	before, after := interfaceOf(old), interfaceOf(next)
	if name != nil && name.Pkg() != nil && !d.old.owns(name) && !after.Empty() {
		// Each user's build picks the version that defines a dependency's constraint, so only any is sure to include it.
		return narrower
	}
	switch holds := includes(after, before, flipped(d.corresponds)); {
	case holds && !includes(before, after, d.corresponds):
		return wider
	case holds, hidden && d.corresponds(old, next):
		return equal
	}
	return narrower
}

// interfaceOf returns nil for a type that is no interface.
func interfaceOf(t types.Type) *types.Interface {
	contract, _ := t.Underlying().(*types.Interface)
	return contract
}

// A likeness tells whether a type of one API is that of the other.
type likeness func(a, b types.Type) bool

func flipped(same likeness) likeness { return func(a, b types.Type) bool { return same(b, a) } }

// includes reports whether each type that satisfies narrow satisfies wide. It passes wide's types to same first.
func includes(wide, narrow *types.Interface, same likeness) bool {
	for wanted := range wide.Methods() {
		if has := methodNamed(narrow, wanted.Name()); has == nil || !same(wanted.Type(), has.Type()) {
			return false
		}
	}
	return admits(wide, narrow, same)
}

func methodNamed(t *types.Interface, name string) *types.Func {
	for m := range t.Methods() {
		if m.Name() == name {
			return m
		}
	}
	return nil
}

// admits is like includes, but leaves methods aside.
func admits(wide, narrow *types.Interface, same likeness) bool {
	if wide.IsMethodSet() {
		return true
	}
	if wide.IsComparable() && !narrow.IsComparable() {
		return false
	}
	many, few := terms(wide), terms(narrow)
	return many == nil || few != nil && !slices.ContainsFunc(few, func(n *types.Term) bool {
		return !slices.ContainsFunc(many, func(w *types.Term) bool { return covers(w, n, same) })
	})
}

func covers(wide, narrow *types.Term, same likeness) bool {
	if wide.Tilde() {
		return same(wide.Type(), narrow.Type().Underlying())
	}
	return !narrow.Tilde() && same(wide.Type(), narrow.Type())
}

// terms returns the types that a constraint lists, or nil if it lists none.
func terms(t types.Type) []*types.Term {
	var all []*types.Term
	switch u := t.Underlying().(type) {
	case *types.Interface:
		for embedded := range u.EmbeddedTypes() {
			if listed := terms(embedded); all == nil {
				all = listed
			} else if listed != nil {
				all = intersect(all, listed)
			}
		}
	case *types.Union:
		for term := range u.Terms() {
			if !types.IsInterface(term.Type()) {
				all = append(all, term)
			} else if listed := terms(term.Type()); listed != nil {
				all = append(all, listed...)
			} else {
				return nil
			}
		}
	default:
		all = append(all, types.NewTerm(false, t))
	}
	return all
}

func intersect(a, b []*types.Term) []*types.Term {
	both := []*types.Term{}
	for _, x := range a {
		for _, y := range b {
			if covers(x, y, types.Identical) {
				both = append(both, y)
			} else if covers(y, x, types.Identical) {
				both = append(both, x)
			}
		}
	}
	return both
}

// losesInference reports whether a wider constraint drops what calls inferred
// another type argument from, as when S ~[]E becomes S any.
func losesInference(old, next *types.TypeParam) bool {
	for m := range interfaceOf(old).Methods() {
		if methodNamed(interfaceOf(next), m.Name()) == nil && mentionsOther(m.Type(), old) {
			return true
		}
	}
	only := terms(old)
	return len(only) == 1 && len(terms(next)) != 1 && mentionsOther(only[0].Type(), old)
}

// mentionsOther reports whether t is built from a type parameter other than self.
func mentionsOther(t types.Type, self *types.TypeParam) bool {
	var parts []types.Type
	var variables []*types.Var
	switch t := types.Unalias(t).(type) {
	case *types.TypeParam:
		return t != self
	case *types.Named:
		parts = slices.Collect(t.TypeArgs().Types())
	case *types.Map:
		parts = []types.Type{t.Key(), t.Elem()}
	case interface{ Elem() types.Type }:
		parts = []types.Type{t.Elem()}
	case *types.Signature:
		variables = slices.AppendSeq(slices.Collect(t.Params().Variables()), t.Results().Variables())
	case *types.Struct:
		variables = slices.Collect(t.Fields())
	}
	for _, v := range variables {
		parts = append(parts, v.Type())
	}
	return slices.ContainsFunc(parts, func(part types.Type) bool { return mentionsOther(part, self) })
}

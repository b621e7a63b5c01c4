package goapi

import (
	"cmp"
	"go/token"
	"go/types"
	"slices"
)

// A pair is one of the module's old types, and what stands for it in the new API.
type pair struct {
	old  *types.Named
	next types.Type
	// declared is the new type's name, or that of the alias which users know it by.
	declared types.Object
	// subject is the name under which users know the type.
	subject string
	// changed is set once any member or the definition differs, and broken if that breaks.
	changed, broken bool
}

func (d *Diff) pairUp(old *types.Named, declared types.Object, next types.Type, subject string) {
	if d.pairs[old.Obj()] != nil {
		return
	}
	// Where a generic type became an alias, the instance tells what became of each parameter.
	if named, ok := next.(*types.Named); ok && old.TypeParams().Len() > 0 && !d.old.nameable(old.Obj()) {
		next = named.Origin()
	}
	p := &pair{old: old, next: next, declared: declared, subject: subject}
	d.pairs[old.Obj()], d.order = p, append(d.order, p)
}

// corresponds reports whether code that was written for the old type works with
// the new one. A type of the module corresponds to its pair, whose own changes
// are reported once, under its name.
func (d *Diff) corresponds(old, next types.Type) bool {
	old, next = types.Unalias(old), types.Unalias(next)
	if d.sameShape(old, next) {
		return true
	}
	if d.mismatch[0] == nil {
		d.mismatch = [2]types.Type{old, next}
	}
	return false
}

func (d *Diff) sameShape(old, next types.Type) bool {
	switch old := old.(type) {
	case *types.Named:
		return d.namedCorresponds(old, next)
	case *types.Basic:
		return is(next, func(next *types.Basic) bool { return old.Kind() == next.Kind() })
	case *types.TypeParam:
		return is(next, func(next *types.TypeParam) bool { return old.Index() == next.Index() })
	case *types.Pointer:
		return is(next, func(next *types.Pointer) bool { return d.corresponds(old.Elem(), next.Elem()) })
	case *types.Slice:
		return is(next, func(next *types.Slice) bool { return d.corresponds(old.Elem(), next.Elem()) })
	case *types.Array:
		return is(next, func(next *types.Array) bool { return old.Len() == next.Len() && d.corresponds(old.Elem(), next.Elem()) })
	case *types.Chan:
		return is(next, func(next *types.Chan) bool { return old.Dir() == next.Dir() && d.corresponds(old.Elem(), next.Elem()) })
	case *types.Map:
		return is(next, func(next *types.Map) bool {
			return d.corresponds(old.Key(), next.Key()) && d.corresponds(old.Elem(), next.Elem())
		})
	case *types.Signature:
		return is(next, func(next *types.Signature) bool {
			return old.Variadic() == next.Variadic() && d.compareParameters(old, next) != narrower &&
				d.tuplesCorrespond(old.Params(), next.Params()) && d.tuplesCorrespond(old.Results(), next.Results())
		})
	case *types.Struct:
		return is(next, func(next *types.Struct) bool {
			return each(old.NumFields(), next.NumFields(), func(i int) bool {
				a, b := old.Field(i), next.Field(i)
				return a.Name() == b.Name() && a.Embedded() == b.Embedded() && old.Tag(i) == next.Tag(i) && d.corresponds(a.Type(), b.Type())
			})
		})
	case *types.Interface:
		return is(next, func(next *types.Interface) bool { return d.interfacesCorrespond(old, next) })
	}
	return false
}

// is reports whether t is a T that passes the test.
func is[T types.Type](t types.Type, test func(T) bool) bool {
	typed, ok := t.(T)
	return ok && test(typed)
}

// each reports whether two lists have the same length, and pass the test at each index.
func each(length, other int, test func(i int) bool) bool {
	for i := 0; i < length && length == other; i++ {
		if !test(i) {
			return false
		}
	}
	return length == other
}

func (d *Diff) tuplesCorrespond(old, next *types.Tuple) bool {
	return each(old.Len(), next.Len(), func(i int) bool { return d.corresponds(old.At(i).Type(), next.At(i).Type()) })
}

func (d *Diff) namedCorresponds(old *types.Named, next types.Type) bool {
	name := old.Obj()
	newNamed, named := next.(*types.Named)
	if _, basic := next.(*types.Basic); (named || basic) && d.old.owns(name) && !d.old.nameable(name) {
		// Users cannot write this type's name, so once it is gone, any type with its members can replace it.
		subject := d.old.subject(name)
		heir := cmp.Or(d.survivors[subject], next)
		d.pairUp(old.Origin(), cmp.Or(nameOf(heir), types.NewTypeName(token.NoPos, nil, name.Name(), heir)), heir, subject)
	}
	heir := d.heir(name)
	if heir == nil || old.TypeArgs().Len() == 0 {
		return heir != nil && types.Identical(heir, next)
	}
	return named && is(heir, func(heir *types.Named) bool {
		return heir.Origin() == newNamed.Origin() && d.argumentsCorrespond(old.TypeArgs(), heir.TypeArgs(), newNamed.TypeArgs())
	})
}

// argumentsCorrespond compares the arguments of two instances. Where the old type became
// an alias, through holds what that alias passes on: its own parameters, or fixed types.
func (d *Diff) argumentsCorrespond(old, through, next *types.TypeList) bool {
	if through.Len() == 0 {
		return each(old.Len(), next.Len(), func(i int) bool { return d.corresponds(old.At(i), next.At(i)) })
	}
	return each(through.Len(), next.Len(), func(i int) bool {
		if parameter, ok := through.At(i).(*types.TypeParam); ok {
			return parameter.Index() < old.Len() && d.corresponds(old.At(parameter.Index()), next.At(i))
		}
		return types.Identical(through.At(i), next.At(i))
	})
}

// heir returns the type that an old name stands for in the new API, or nil.
func (d *Diff) heir(name *types.TypeName) types.Type {
	switch {
	case name.Pkg() == nil:
		return name.Type()
	case d.pairs[name] != nil:
		return d.pairs[name].next
	}
	// A package of the module may have become a module of its own, so this is tried for any name.
	if p := d.next.all[name.Pkg().Path()]; p != nil && (!d.old.owns(name) || d.next.dirs[p.Path()] == "") {
		if heir, ok := p.Scope().Lookup(name.Name()).(*types.TypeName); ok && !madeGeneric(name, heir) {
			return types.Unalias(heir.Type())
		}
	}
	return nil
}

// madeGeneric reports whether a plain type became an alias of a generic one's instance. A
// dependency's definitions are not compared, so only a move or a rename passes for the same type.
func madeGeneric(old, next *types.TypeName) bool {
	return typeParameters(old.Type()).Len() == 0 && is(types.Unalias(next.Type()), func(t *types.Named) bool { return t.TypeArgs().Len() > 0 })
}

func (d *Diff) interfacesCorrespond(old, next *types.Interface) bool {
	// An interface literal can mention itself through a type that it embeds.
	both := [2]*types.Interface{old, next}
	if slices.Contains(d.comparing, both) {
		return true
	}
	d.comparing = append(d.comparing, both)
	defer func() { d.comparing = d.comparing[:len(d.comparing)-1] }()
	return admits(next, old, flipped(d.corresponds)) && each(old.NumMethods(), next.NumMethods(), func(i int) bool {
		return old.Method(i).Name() == next.Method(i).Name() && d.corresponds(old.Method(i).Type(), next.Method(i).Type())
	})
}

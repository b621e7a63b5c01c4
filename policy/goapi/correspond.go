package goapi

import (
	"cmp"
	"go/token"
	"go/types"
	"slices"
)

// A pair is one of the module's old types, and what stands for it in the new API.
type pair struct {
	old *types.Named
	new types.Type
	// declared is the new type's name, or that of the alias which users know it by.
	declared types.Object
	// subject is the name under which users know the type.
	subject string
	// changed is set once any member or the definition differs, and broken if that breaks.
	changed, broken bool
}

func (d *Diff) pairUp(old *types.Named, declared types.Object, new types.Type, subject string) {
	if d.pairs[old.Obj()] != nil {
		return
	}
	if named, ok := new.(*types.Named); ok && old.TypeParams().Len() > 0 {
		new = named.Origin()
	}
	p := &pair{old: old, new: new, declared: declared, subject: subject}
	d.pairs[old.Obj()], d.order = p, append(d.order, p)
}

// corresponds reports whether code that was written for the old type works with
// the new one. A type of the module corresponds to its pair, whose own changes
// are reported once, under its name.
func (d *Diff) corresponds(old, new types.Type) bool {
	old, new = types.Unalias(old), types.Unalias(new)
	if d.sameShape(old, new) {
		return true
	}
	if d.mismatch[0] == nil {
		d.mismatch = [2]types.Type{old, new}
	}
	return false
}

func (d *Diff) sameShape(old, new types.Type) bool {
	switch old := old.(type) {
	case *types.Named:
		return d.namedCorresponds(old, new)
	case *types.Basic:
		return is(new, func(new *types.Basic) bool { return old.Kind() == new.Kind() })
	case *types.TypeParam:
		return is(new, func(new *types.TypeParam) bool { return old.Index() == new.Index() })
	case *types.Pointer:
		return is(new, func(new *types.Pointer) bool { return d.corresponds(old.Elem(), new.Elem()) })
	case *types.Slice:
		return is(new, func(new *types.Slice) bool { return d.corresponds(old.Elem(), new.Elem()) })
	case *types.Array:
		return is(new, func(new *types.Array) bool { return old.Len() == new.Len() && d.corresponds(old.Elem(), new.Elem()) })
	case *types.Chan:
		return is(new, func(new *types.Chan) bool { return old.Dir() == new.Dir() && d.corresponds(old.Elem(), new.Elem()) })
	case *types.Map:
		return is(new, func(new *types.Map) bool {
			return d.corresponds(old.Key(), new.Key()) && d.corresponds(old.Elem(), new.Elem())
		})
	case *types.Signature:
		return is(new, func(new *types.Signature) bool {
			return old.Variadic() == new.Variadic() && d.parametersCorrespond(old.TypeParams(), new.TypeParams()) &&
				d.tuplesCorrespond(old.Params(), new.Params()) && d.tuplesCorrespond(old.Results(), new.Results())
		})
	case *types.Struct:
		return is(new, func(new *types.Struct) bool {
			return each(old.NumFields(), new.NumFields(), func(i int) bool {
				a, b := old.Field(i), new.Field(i)
				return a.Name() == b.Name() && a.Embedded() == b.Embedded() && old.Tag(i) == new.Tag(i) && d.corresponds(a.Type(), b.Type())
			})
		})
	case *types.Interface:
		return is(new, func(new *types.Interface) bool { return d.interfacesCorrespond(old, new) })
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

func (d *Diff) tuplesCorrespond(old, new *types.Tuple) bool {
	return each(old.Len(), new.Len(), func(i int) bool { return d.corresponds(old.At(i).Type(), new.At(i).Type()) })
}

func (d *Diff) parametersCorrespond(old, new *types.TypeParamList) bool {
	return each(old.Len(), new.Len(), func(i int) bool { return d.corresponds(old.At(i).Constraint(), new.At(i).Constraint()) })
}

func (d *Diff) namedCorresponds(old *types.Named, new types.Type) bool {
	name := old.Obj()
	newNamed, named := new.(*types.Named)
	if _, basic := new.(*types.Basic); (named || basic) && d.old.owns(name) && !d.old.nameable(name) {
		// Users cannot write this type's name, so once it is gone, any type with its members can replace it.
		subject := d.old.subject(name)
		heir := cmp.Or(d.survivors[subject], new)
		d.pairUp(old.Origin(), cmp.Or(nameOf(heir), types.NewTypeName(token.NoPos, nil, name.Name(), heir)), heir, subject)
	}
	heir := d.heir(name)
	if heir == nil || old.TypeArgs().Len() == 0 {
		return heir != nil && types.Identical(heir, new)
	}
	return named && is(heir, func(heir *types.Named) bool { return heir.Origin() == newNamed.Origin() }) &&
		each(old.TypeArgs().Len(), newNamed.TypeArgs().Len(), func(i int) bool {
			return d.corresponds(old.TypeArgs().At(i), newNamed.TypeArgs().At(i))
		})
}

// heir returns the type that an old name stands for in the new API, or nil.
func (d *Diff) heir(name *types.TypeName) types.Type {
	switch {
	case name.Pkg() == nil:
		return name.Type()
	case d.pairs[name] != nil:
		return d.pairs[name].new
	}
	// A package of the module may have become a module of its own, so this is tried for any name.
	if p := d.new.all[name.Pkg().Path()]; p != nil && (!d.old.owns(name) || d.new.dirs[p.Path()] == "") {
		if heir, ok := p.Scope().Lookup(name.Name()).(*types.TypeName); ok && !madeGeneric(name, heir) {
			return types.Unalias(heir.Type())
		}
	}
	return nil
}

// madeGeneric reports whether a plain type became an alias of a generic one's instance. A
// dependency's definitions are not compared, so only a move or a rename passes for the same type.
func madeGeneric(old, new *types.TypeName) bool {
	return typeParameters(old.Type()).Len() == 0 && is(types.Unalias(new.Type()), func(t *types.Named) bool { return t.TypeArgs().Len() > 0 })
}

func (d *Diff) interfacesCorrespond(old, new *types.Interface) bool {
	// An interface literal can mention itself through a type that it embeds.
	both := [2]*types.Interface{old, new}
	if slices.Contains(d.comparing, both) {
		return true
	}
	d.comparing = append(d.comparing, both)
	defer func() { d.comparing = d.comparing[:len(d.comparing)-1] }()
	return d.admits(old, new) && each(old.NumMethods(), new.NumMethods(), func(i int) bool {
		return old.Method(i).Name() == new.Method(i).Name() && d.corresponds(old.Method(i).Type(), new.Method(i).Type())
	})
}

// admits reports whether the new constraint lists every type that the old one did.
func (d *Diff) admits(old, new *types.Interface) bool {
	if new.IsMethodSet() {
		return true
	}
	if new.IsComparable() && !old.IsComparable() {
		return false
	}
	before, after := terms(old), terms(new)
	return after == nil || before != nil && !slices.ContainsFunc(before, func(a *types.Term) bool {
		return !slices.ContainsFunc(after, func(b *types.Term) bool {
			return (b.Tilde() || !a.Tilde()) && d.corresponds(a.Type(), b.Type()) || b.Tilde() && d.corresponds(a.Type().Underlying(), b.Type())
		})
	})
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
	covers := func(wide, narrow *types.Term) bool {
		return wide.Tilde() && types.Identical(wide.Type(), narrow.Type().Underlying()) || !narrow.Tilde() && types.Identical(wide.Type(), narrow.Type())
	}
	for _, x := range a {
		for _, y := range b {
			if covers(x, y) {
				both = append(both, y)
			} else if covers(y, x) {
				both = append(both, x)
			}
		}
	}
	return both
}

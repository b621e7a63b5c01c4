package goapi

import (
	"fmt"
	"go/types"
	"slices"
	"strings"
)

// compareDefinition reports what differs between the two types of a pair.
func (d *Diff) compareDefinition(p *pair) {
	d.mismatch = [2]types.Type{}
	rule, detail := d.compareUnderlying(p)
	if rule != "" {
		c := &change{owner: p, old: p.old.Obj(), next: p.declared}
		if rule == ruleChanged {
			c.touches = []string{fullName(p.old.Obj())}
		}
		d.report(c, p.subject, rule, detail)
	}
	if types.IsInterface(p.old) == types.IsInterface(p.next) && (rule != ruleChanged || structOf(p.old) == nil) {
		d.compareMembers(p)
	}
}

func (d *Diff) compareUnderlying(p *pair) (rule, detail string) {
	if _, named := p.next.(*types.Named); !named && !is(p.next, func(*types.Basic) bool { return true }) {
		return ruleChanged, "became an alias of a type that has no name"
	}
	next := p.next.Underlying()
	switch old := p.old.Underlying().(type) {
	case *types.Struct:
		if _, ok := next.(*types.Struct); ok {
			if types.Comparable(old) && !types.Comparable(next) {
				return ruleIncomparable, "can no longer be compared with == or be a map key"
			}
			return "", ""
		}
	case *types.Interface:
		if next, ok := next.(*types.Interface); ok {
			return d.compareInterfaces(old, next)
		}
	case *types.Basic:
		if is(next, func(next *types.Basic) bool { return holds(next.Kind(), old.Kind()) }) {
			return ruleWidened, fmt.Sprintf("widened from %s to %s", old, next)
		}
	case *types.Chan:
		if old.Dir() != types.SendRecv && d.corresponds(types.NewChan(types.SendRecv, old.Elem()), next) {
			return ruleWidened, "the channel now works in both directions"
		}
	}
	if !d.corresponds(p.old.Underlying(), next) {
		return ruleChanged, "underlying type changed"
	}
	return "", ""
}

func (d *Diff) compareInterfaces(old, next *types.Interface) (rule, detail string) {
	switch {
	case !d.admits(old, next):
		return ruleChanged, "admits fewer types"
	case !sealed(old) && sealed(next):
		return ruleGrown, "gained an unexported method, so other packages can no longer implement it"
	case !old.IsMethodSet() && (next.IsMethodSet() || len(terms(next)) > len(terms(old))):
		return ruleWidened, "admits more types"
	}
	return "", ""
}

// sealed reports whether only its own package can implement an interface.
func sealed(t *types.Interface) bool {
	return slices.ContainsFunc(slices.Collect(t.Methods()), func(m *types.Func) bool { return !m.Exported() })
}

// holds reports whether wide is a larger number of narrow's sort, on every platform.
func holds(wide, narrow types.BasicKind) bool {
	for _, sizes := range [][]types.BasicKind{
		{types.Int8, types.Int16, types.Int32, types.Int, types.Int64},
		{types.Uint8, types.Uint16, types.Uint32, types.Uint, types.Uint64},
		{types.Float32, types.Float64},
		{types.Complex64, types.Complex128},
	} {
		if at := slices.Index(sizes, narrow); at >= 0 {
			return slices.Index(sizes, wide) > at
		}
	}
	return false
}

// compareImplementations reports the types that no longer fit an interface of
// their package, unless a finding on the type itself already says why.
func (d *Diff) compareImplementations() {
	type method struct {
		pkg  *types.Package
		name string
	}
	having := map[method][]*pair{}
	for _, p := range d.order {
		if p.broken || p.old.TypeParams().Len() > 0 {
			continue
		}
		for selection := range allMethods(p.old).Methods() {
			key := method{p.old.Obj().Pkg(), selection.Obj().Name()}
			having[key] = append(having[key], p)
		}
	}
	lost := map[*pair][]string{}
	for _, contract := range d.order {
		old, was := contract.old.Underlying().(*types.Interface)
		next, stays := contract.next.Underlying().(*types.Interface)
		if !was || !stays || old.NumMethods() == 0 || !contract.changed && !sealed(old) {
			continue
		}
		var candidates [][]*pair
		for m := range old.Methods() {
			candidates = append(candidates, having[method{contract.old.Obj().Pkg(), m.Name()}])
		}
		for _, p := range slices.MinFunc(candidates, func(a, b []*pair) int { return len(a) - len(b) }) {
			// Where the interface broke, that finding stands for the pointers that implemented it.
			if types.Implements(p.old, old) && !types.Implements(p.next, next) || !contract.broken && implements(p.old, old) && !implements(p.next, next) {
				lost[p] = append(lost[p], contract.subject)
			}
		}
	}
	for _, p := range d.order {
		if len(lost[p]) > 0 {
			d.report(&change{owner: p}, p.subject, ruleImplements, "no longer implements "+strings.Join(lost[p], ", "))
		}
	}
}

// implements reports whether t or a pointer to it does.
func implements(t types.Type, contract *types.Interface) bool {
	return types.Implements(t, contract) || types.Implements(types.NewPointer(t), contract)
}

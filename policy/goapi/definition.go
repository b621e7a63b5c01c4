package goapi

import (
	"fmt"
	"go/types"
	"slices"

	"github.com/dovetail-release/dovetail/policy"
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
		if rule == ruleWidened && types.IsInterface(p.old) {
			// Others' generic code may rely on what all of the old types could do.
			c.Verdict, c.touches = policy.Review, []string{fullName(p.old.Obj())}
		}
	}
	if types.IsInterface(p.old) == types.IsInterface(p.next) && (rule != ruleChanged || structOf(p.old) == nil) {
		d.compareMembers(p)
	}
}

func (d *Diff) compareUnderlying(p *pair) (rule, detail string) {
	next := p.next.Underlying()
	switch old := p.old.Underlying().(type) {
	case *types.Struct:
		if _, ok := next.(*types.Struct); ok {
			if types.Comparable(old) && !types.Comparable(next) || p.old.TypeParams().Len() > 0 && mayCompare(old) && !mayCompare(next) {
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
	case !admits(next, old, flipped(d.corresponds)):
		return ruleChanged, "admits fewer types"
	case !sealed(old) && sealed(next):
		return ruleGrown, "gained an unexported method, so other packages can no longer implement it"
	case slices.ContainsFunc(seals(next), func(m *types.Func) bool { return methodNamed(old, m.Name()) == nil && d.demands(old, m.Name()) }):
		return ruleGrown, "gained an unexported method that the base for its implementations lacks"
	case !admits(old, next, d.corresponds):
		return ruleWidened, "admits more types, which generic code that it constrains must now handle"
	}
	return "", ""
}

// mayCompare reports whether a type is comparable where its type arguments are.
func mayCompare(t types.Type) bool {
	switch u := t.Underlying().(type) {
	case *types.Struct:
		return !slices.ContainsFunc(slices.Collect(u.Fields()), func(field *types.Var) bool { return !mayCompare(field.Type()) })
	case *types.Array:
		return mayCompare(u.Elem())
	}
	return types.IsInterface(t.Underlying()) || types.Comparable(t)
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

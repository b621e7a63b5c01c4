package crd

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dovetail-release/dovetail/charts/crds"
	"github.com/dovetail-release/dovetail/policy/crd/internal/admit"
)

// A move says what becomes of the fields of one API version in another. A field stands for all that is below it.
type move struct {
	kept      []admit.Path
	moved     [][2]place
	lost, new []place
}

type place struct {
	path   admit.Path
	schema *crds.Schema
}

func (m *move) differs() bool { return len(m.moved)+len(m.lost)+len(m.new) > 0 }

func moveBetween(from, to *crds.Schema) *move {
	m := &move{}
	m.match(place{nil, from}, place{nil, to})
	// Matching a pair may uncover more lost fields, which join the queue.
	var lost []place
	for len(m.lost) > 0 {
		next := m.lost[0]
		if m.lost = m.lost[1:]; !m.relocate(next) {
			lost = append(lost, next)
		}
	}
	m.lost = lost
	return m
}

// match pairs the fields below two places, and reports whether all that from has is still there.
func (m *move) match(from, to place) (whole bool) {
	whole = true
	kept := len(m.kept)
	for _, step := range admit.Steps(from.schema) {
		was, is := from.below(step), to.below(step)
		switch {
		case len(from.path) == 0 && isMeta(step):
		case is.schema == nil && to.schema.PreserveUnknownFields:
			m.keep(was, is)
		case is.schema == nil || typeOf(was.schema) != typeOf(is.schema):
			m.lost, whole = append(m.lost, was), false
		default:
			whole = m.match(was, is) && whole
		}
	}
	for _, step := range admit.Steps(to.schema) {
		was, is := from.below(step), to.below(step)
		if (was.schema == nil || typeOf(was.schema) != typeOf(is.schema)) && (len(to.path) > 0 || !isMeta(step)) {
			m.new = append(m.new, is)
		}
	}
	if whole && len(from.path) > 0 {
		m.kept = m.kept[:kept]
		m.keep(from, to)
	}
	return whole
}

func (m *move) keep(from, to place) {
	if slices.Equal(from.path, to.path) {
		m.kept = append(m.kept, from.path)
	}
}

func (p place) below(step string) place { return place{p.path.To(step), admit.Below(p.schema, step)} }

// relocate looks for a lost field among and inside the new ones, and else for its parts.
// It reports whether the field is accounted for.
func (m *move) relocate(lost place) bool {
	if to, ok := m.destination(lost); ok {
		m.new = slices.DeleteFunc(m.new, func(p place) bool { return slices.Equal(p.path, to.path) })
		m.moved = append(m.moved, [2]place{lost, to})
		m.match(lost, to)
		return true
	}
	var rest []place
	for _, step := range admit.Steps(lost.schema) {
		if part := lost.below(step); step == admit.Items || step == admit.Values || !m.relocate(part) {
			rest = append(rest, part)
		}
	}
	if len(rest) == len(admit.Steps(lost.schema)) {
		return false
	}
	m.lost = append(m.lost, rest...)
	return true
}

// destination returns the one new field that has the same type and either the same name or the same fields.
func (m *move) destination(lost place) (place, bool) {
	var named, shaped []place
	var look func(place)
	look = func(p place) {
		taken := slices.ContainsFunc(m.moved, func(pair [2]place) bool { return pair[1].schema == p.schema })
		if taken {
			return
		}
		if typeOf(p.schema) == typeOf(lost.schema) && last(p.path) == last(lost.path) {
			named = append(named, p)
		} else if alike(lost.schema, p.schema) {
			shaped = append(shaped, p)
		}
		// What lies in a list or a map has another multiplicity, so it is not the same field.
		for _, step := range admit.Steps(p.schema) {
			if step != admit.Items && step != admit.Values {
				look(p.below(step))
			}
		}
	}
	for _, p := range m.new {
		if collections(p.path) == collections(lost.path) {
			look(p)
		}
	}
	for _, candidates := range [][]place{named, shaped} {
		if len(candidates) == 1 {
			return candidates[0], true
		}
	}
	return place{}, false
}

func last(path admit.Path) string { return path[len(path)-1] }

func collections(path admit.Path) int {
	return len(slices.DeleteFunc(slices.Clone(path), func(step string) bool { return step != admit.Items && step != admit.Values }))
}

// alike reports whether two objects, or lists of them, have several fields and most of them in common.
func alike(a, b *crds.Schema) bool {
	if a.Items != nil && b.Items != nil {
		return alike(a.Items, b.Items)
	}
	shared := 0
	for name, property := range a.Properties {
		if other := b.Properties[name]; other != nil && typeOf(other) == typeOf(property) {
			shared++
		}
	}
	return shared > 1 && 3*shared >= 2*max(len(a.Properties), len(b.Properties))
}

// reportMove lists a move into a version of the new CRD.
func (d definition) reportMove(version, from string, m *move) {
	at := func(k kind, p place, detail string) {
		f := d.report(k, version, "%s", detail)
		if f.Path = p.path.String(); k != fieldLost {
			f.Line = p.schema.Line
		}
	}
	for _, p := range m.lost {
		at(fieldLost, p, fmt.Sprintf("this %s of %s has no place here, so it cannot make the round trip", typeOf(p.schema), from))
	}
	for _, pair := range m.moved {
		at(fieldMoved, pair[1], fmt.Sprintf("moved from %s in %s", pair[0].path, from))
	}
	for _, p := range m.new {
		at(fieldNew, p, fmt.Sprintf("this %s is new since %s", typeOf(p.schema), from))
	}
	kept := make([]string, len(m.kept))
	for i, path := range m.kept {
		kept[i] = path.String()
	}
	if len(kept) > 0 {
		d.report(fieldsKept, version, "kept from %s: %s", from, strings.Join(kept, ", "))
	}
}

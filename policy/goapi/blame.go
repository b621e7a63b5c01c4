package goapi

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/astutil"
)

// blame records a new error under the changes that explain it, unless a use on its line already does.
func (s *survey) blame(u unit, e types.Error) {
	at := s.place(e.Pos)
	message, _, _ := strings.Cut(e.Msg, "\n")
	s.impact.Errors = append(s.impact.Errors, fmt.Sprintf("%s:%d: %s", at.file, at.line, message))
	if slices.ContainsFunc(s.hits[at.file], func(h hit) bool { return h.line == at.line }) {
		return
	}
	var around []ast.Node
	for _, f := range u.files {
		if f.FileStart <= e.Pos && e.Pos <= f.FileEnd {
			around, _ = astutil.PathEnclosingInterval(f, e.Pos, e.Pos)
		}
	}
	causes := s.reshaped(u, e.Msg, around)
	if len(causes) == 0 {
		causes = s.namedIn(e.Msg)
	}
	// The path ends in the declaration and its file.
	if len(causes) == 0 && len(around) > 1 {
		causes = s.nearest(at, around[len(around)-2])
	}
	for _, c := range causes {
		s.record(c, e.Pos)
	}
}

// reshaped returns the changes to the fields of a struct whose unkeyed literal no longer fits.
// They may well be features, since only such a literal minds a new field.
func (s *survey) reshaped(u unit, message string, around []ast.Node) []*change {
	if !strings.Contains(message, "struct literal") {
		return nil
	}
	for _, node := range around {
		literal, ok := node.(*ast.CompositeLit)
		if !ok {
			continue
		}
		t := u.info.TypeOf(literal)
		if t == nil || nameOf(t) == nil || len(literal.Elts) == 0 {
			return nil
		}
		if _, keyed := literal.Elts[0].(*ast.KeyValueExpr); keyed {
			return nil
		}
		return slices.DeleteFunc(slices.Clone(s.changes), func(c *change) bool {
			if c.owner == nil || nameOf(c.owner.next) == nil || fullName(nameOf(c.owner.next)) != fullName(nameOf(t)) {
				return true
			}
			return c.Rule != ruleIncomparable && (c.embedded != "" || kind(cmp.Or(c.old, c.next)) != "field")
		})
	}
	return nil
}

// nearest returns the change behind the closest use in a declaration, and prefers one above.
func (s *survey) nearest(at place, declaration ast.Node) []*change {
	first, last := s.place(declaration.Pos()).line, s.place(declaration.End()).line
	near := slices.DeleteFunc(slices.Clone(s.hits[at.file]), func(h hit) bool { return h.line < first || last < h.line })
	if len(near) == 0 {
		return nil
	}
	distance := func(h hit) int { return max(at.line-h.line, 2*(h.line-at.line)) }
	return []*change{slices.MinFunc(near, func(a, b hit) int { return distance(a) - distance(b) }).change}
}

// namedIn returns the changes that an error message speaks of.
func (s *survey) namedIn(message string) []*change {
	words := map[string]bool{}
	for word := range strings.FieldsFuncSeq(message, func(r rune) bool { return !token.IsIdentifier("_" + string(r)) }) {
		words[word] = true
	}
	return slices.DeleteFunc(slices.Clone(s.changes), func(c *change) bool { return !c.explains(words) })
}

// explains reports whether an error message with these words speaks of the change.
func (c *change) explains(words map[string]bool) bool {
	switch named := words[lastName(c.Subject)]; {
	case c.Rule == ruleAdded && c.owner == nil:
		// It clashes with the provider's own name, through a dot import.
		return named && (words["redeclared"] || words["already"] && words["declared"])
	case c.Rule == ruleAdded:
		return named && words["ambiguous"]
	case c.owner == nil:
		return false
	case c.Rule == ruleWidened:
		return named && !c.toMember()
	}
	mentioned := slices.ContainsFunc(c.owners(), func(p *pair) bool { return words[p.old.Obj().Name()] || words[lastName(p.subject)] })
	fit := words["implement"] || words["satisfy"]
	switch c.Rule {
	case ruleIncomparable:
		return (mentioned || words["struct"]) && (words["compared"] || words["comparable"] || words["key"])
	case ruleImplements:
		return mentioned && fit
	}
	member := slices.ContainsFunc(c.touches, func(name string) bool { return words[lastName(name)] })
	return member && (mentioned || fit) || mentioned && !c.toMember() && fit
}

func lastName(dotted string) string { return dotted[strings.LastIndex(dotted, ".")+1:] }

// owners returns the types that have the change, by declaration or by embedding.
func (c *change) owners() []*pair { return append([]*pair{c.owner}, c.echoes...) }

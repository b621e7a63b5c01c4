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

	"github.com/dovetail-release/dovetail/policy"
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
	var named []*change
	for _, c := range s.changes {
		if c.Verdict == policy.Feature {
			// A new name can clash with the provider's own, through embedding or a dot import.
			clash := c.owner != nil && words["ambiguous"] || c.owner == nil && (words["redeclared"] || words["already"] && words["declared"])
			number := c.Rule == ruleWidened && c.owner != nil && !c.toMember()
			if words[lastName(c.Subject)] && (c.Rule == ruleAdded && clash || number) {
				named = append(named, c)
			}
			continue
		}
		if c.owner == nil {
			continue
		}
		mentioned := slices.ContainsFunc(c.owners(), func(p *pair) bool { return words[p.old.Obj().Name()] || words[lastName(p.subject)] })
		switch c.Rule {
		case ruleIncomparable:
			mentioned = (mentioned || words["struct"]) && (words["compared"] || words["comparable"] || words["key"])
		case ruleImplements:
			mentioned = mentioned && words["implement"]
		default:
			member := slices.ContainsFunc(c.touches, func(name string) bool { return words[lastName(name)] })
			mentioned = member && (mentioned || words["implement"]) || mentioned && !c.toMember() && words["implement"]
		}
		if mentioned {
			named = append(named, c)
		}
	}
	return named
}

func lastName(dotted string) string { return dotted[strings.LastIndex(dotted, ".")+1:] }

// owners returns the types that have the change, by declaration or by embedding.
func (c *change) owners() []*pair { return append([]*pair{c.owner}, c.echoes...) }

package goapi

import (
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/dovetail-release/dovetail/policy"
)

// blame records a new error under the changes that explain it: those that
// its message names, or else the nearest use in the same declaration.
func (s *survey) blame(u unit, e types.Error) {
	at := s.place(e.Pos)
	message, _, _ := strings.Cut(e.Msg, "\n")
	s.impact.Errors = append(s.impact.Errors, fmt.Sprintf("%s:%d: %s", at.file, at.line, message))
	if slices.ContainsFunc(s.hits[at.file], func(h hit) bool { return h.line == at.line }) {
		return
	}
	if named := s.namedIn(e.Msg); len(named) > 0 {
		for _, c := range named {
			s.record(c, e.Pos)
		}
		return
	}
	for _, f := range u.files {
		for _, d := range f.Decls {
			if e.Pos < d.Pos() || d.End() < e.Pos {
				continue
			}
			first, last := s.place(d.Pos()).line, s.place(d.End()).line
			near := slices.DeleteFunc(slices.Clone(s.hits[at.file]), func(h hit) bool { return h.line < first || last < h.line })
			distance := func(h hit) int { return max(at.line-h.line, 2*(h.line-at.line)) }
			if len(near) > 0 {
				s.record(slices.MinFunc(near, func(a, b hit) int { return distance(a) - distance(b) }).change, e.Pos)
			}
		}
	}
}

// namedIn returns the changes within types that an error message speaks of.
func (s *survey) namedIn(message string) []*change {
	words := map[string]bool{}
	for word := range strings.FieldsFuncSeq(message, func(r rune) bool { return !token.IsIdentifier("_" + string(r)) }) {
		words[word] = true
	}
	var named []*change
	for _, c := range s.changes {
		if c.owner == nil || c.Verdict == policy.Feature {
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

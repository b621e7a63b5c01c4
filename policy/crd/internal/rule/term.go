// Package rule reads the CEL rules of a CRD: it compares them by their syntax
// trees, runs them as the API server does, and proves that some follow from others.
package rule

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/common"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/parser"
)

// A term is an expression in normal form. Two terms with one key mean the same.
type term struct {
	// op is one of the constants below, or else a CEL function, whose receiver comes first in args.
	op   string
	args []*term
	// name is that of a variable or a field, and value that of a literal.
	name  string
	value any
	key   string
}

const (
	opLiteral  = "@literal"
	opVariable = "@variable"
	// opItem is the variable of a macro. Its argument is the list or map that it ranges over.
	opItem   = "@item"
	opField  = "@field"
	opHas    = "@has"
	opList   = "@list"
	opAll    = "@all" // the arguments are the item and the condition
	opAnd    = operators.LogicalAnd
	opOr     = operators.LogicalOr
	opNot    = operators.LogicalNot
	opIf     = operators.Conditional
	opEqual  = operators.Equals
	opLess   = operators.Less
	opIn     = operators.In
	opSize   = "size"
	nameSelf = "self"
	nameOld  = "oldSelf"
)

// maxKey bounds a term. An item repeats the list that it ranges over, so chained macros multiply its size.
const maxKey = 1 << 20

// tooLarge stands for a term past that bound, and for each that holds one.
var tooLarge = &term{op: "@large"}

func newTerm(op, name string, args ...*term) *term {
	keys := make([]string, len(args))
	for i, arg := range args {
		keys[i] = arg.key
	}
	key := op + name + "(" + strings.Join(keys, ",") + ")"
	if len(key) > maxKey || slices.Contains(args, tooLarge) {
		return tooLarge
	}
	return &term{op: op, name: name, args: args, key: key}
}

func literal(value any) *term {
	return &term{op: opLiteral, value: value, key: fmt.Sprintf("%T:%#v", value, value)}
}

func not(t *term) *term {
	if t.op == opNot {
		return t.args[0]
	}
	return newTerm(opNot, "", t)
}

// unordered builds a term whose arguments may come in any order. In CEL that holds for && and || too.
func unordered(op string, args ...*term) *term {
	var flat []*term
	for _, arg := range args {
		if arg.op == op && op != opEqual && op != opList {
			flat = append(flat, arg.args...)
		} else {
			flat = append(flat, arg)
		}
	}
	slices.SortFunc(flat, func(a, b *term) int { return strings.Compare(a.key, b.key) })
	return newTerm(op, "", flat...)
}

// walk visits t and all terms below it.
func (t *term) walk(visit func(*term)) {
	visit(t)
	for _, arg := range t.args {
		arg.walk(visit)
	}
}

// Macros stay unexpanded, so that all and exists keep their shape.
var plainParser = sync.OnceValues(func() (*parser.Parser, error) {
	return parser.NewParser(parser.EnableOptionalSyntax(true))
})

func parse(text string) (*term, error) {
	p, err := plainParser()
	if err != nil {
		return nil, err
	}
	tree, problems := p.Parse(common.NewTextSource(text))
	if all := problems.GetErrors(); len(all) > 0 {
		return nil, errors.New(all[0].Message)
	}
	if t := (scope{}).term(tree.Expr()); t != tooLarge {
		return t, nil
	}
	return nil, fmt.Errorf("with its macros written out, it is larger than the limit of %d MiB", maxKey>>20)
}

// A scope holds the variables of the enclosing macros.
type scope struct {
	items map[string]*term
	depth int
	// unrolled is set inside a macro that is written out for each literal, since nested ones would multiply.
	unrolled bool
}

func (s scope) term(e ast.Expr) *term {
	switch e.Kind() {
	case ast.LiteralKind:
		return literal(e.AsLiteral().Value())
	case ast.IdentKind:
		if item, ok := s.items[e.AsIdent()]; ok {
			return item
		}
		return newTerm(opVariable, e.AsIdent())
	case ast.SelectKind:
		return newTerm(opField, unescape(e.AsSelect().FieldName()), s.term(e.AsSelect().Operand()))
	case ast.ListKind:
		if optional := e.AsList().OptionalIndices(); len(optional) > 0 {
			return newTerm("@optionals", fmt.Sprint(optional), s.terms(e.AsList().Elements())...)
		}
		return newTerm(opList, "", s.terms(e.AsList().Elements())...)
	case ast.MapKind:
		var entries []*term
		for _, entry := range e.AsMap().Entries() {
			pair := entry.AsMapEntry()
			entries = append(entries, newTerm("@entry", fmt.Sprint(pair.IsOptional()), s.term(pair.Key()), s.term(pair.Value())))
		}
		return newTerm("@map", "", entries...)
	case ast.StructKind:
		var fields []*term
		for _, entry := range e.AsStruct().Fields() {
			fields = append(fields, newTerm("@entry", entry.AsStructField().Name(), s.term(entry.AsStructField().Value())))
		}
		return newTerm("@struct", e.AsStruct().TypeName(), fields...)
	default:
		return s.call(e.AsCall())
	}
}

func (s scope) terms(all []ast.Expr) []*term {
	terms := make([]*term, len(all))
	for i, e := range all {
		terms[i] = s.term(e)
	}
	return terms
}

var macros = []string{
	"all", "exists", "exists_one", "existsOne", "filter", "map", "sortBy", "optMap", "optFlatMap",
	"transformList", "transformMap", "transformMapEntry",
}

func (s scope) call(call ast.CallExpr) *term {
	name, args := call.FunctionName(), call.Args()
	if !call.IsMemberFunction() {
		return normal(name, s.terms(args))
	}
	receiver := s.term(call.Target())
	if !slices.Contains(macros, name) || len(args) < 2 || args[0].Kind() != ast.IdentKind {
		return normal(name, append([]*term{receiver}, s.terms(args)...))
	}
	// A variable is named after its depth, so that renaming it changes nothing.
	inner := scope{items: map[string]*term{}, depth: s.depth + 1, unrolled: s.unrolled}
	maps.Copy(inner.items, s.items)
	if join, quantifies := map[string]string{"all": opAnd, "exists": opOr}[name]; quantifies && len(args) == 2 && !s.unrolled && isLiteralList(receiver) {
		inner.unrolled = true
		conditions := make([]*term, len(receiver.args))
		for i, value := range receiver.args {
			inner.items[args[0].AsIdent()] = value
			conditions[i] = inner.term(args[1])
		}
		return unordered(join, conditions...)
	}
	item := newTerm(opItem, fmt.Sprint(s.depth), receiver)
	inner.items[args[0].AsIdent()] = item
	if len(args) > 2 && name != "map" && args[1].Kind() == ast.IdentKind {
		inner.items[args[0].AsIdent()], inner.items[args[1].AsIdent()] = newTerm("@first", "", item), newTerm("@second", "", item)
	}
	rest := inner.terms(args[1:])
	switch {
	case name == "all" && len(rest) == 1:
		return newTerm(opAll, "", item, rest[0])
	case name == "exists" && len(rest) == 1:
		return not(newTerm(opAll, "", item, not(rest[0])))
	}
	return newTerm(name, "", append([]*term{item}, rest...)...)
}

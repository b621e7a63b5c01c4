package rule

import (
	"fmt"
	"slices"

	"cel.dev/cel-go/common/operators"
)

// normal returns a call in the one form that all of its spellings share.
func normal(function string, args []*term) *term {
	if lifted := liftChoice(function, args); lifted != nil {
		return lifted
	}
	switch function {
	case "hasValue":
		if field := optionalField(args); field != nil && len(args) == 1 {
			return newTerm(opHas, "", field)
		}
	case "orValue":
		if field := optionalField(args); field != nil && len(args) == 2 {
			return newTerm(opIf, "", newTerm(opHas, "", field), field, args[1])
		}
	case "has":
		if len(args) == 1 && args[0].op == opField {
			return newTerm(opHas, "", args[0])
		}
	case opAnd, opOr, opEqual:
		return unordered(function, args...)
	case opNot:
		return not(args[0])
	case operators.NotEquals:
		return not(unordered(opEqual, args...))
	case operators.Greater:
		return newTerm(opLess, "", args[1], args[0])
	case operators.LessEquals:
		return not(newTerm(opLess, "", args[1], args[0]))
	case operators.GreaterEquals:
		return not(newTerm(opLess, "", args...))
	case opIn:
		if args[1].op == opList {
			return newTerm(opIn, "", args[0], unordered(opList, args[1].args...))
		}
	}
	return newTerm(function, "", args...)
}

// optionalField returns x.name for a call whose receiver is x.?name, or nil.
func optionalField(args []*term) *term {
	if len(args) == 0 || args[0].op != operators.OptSelect || !isPath(args[0].args[0]) {
		return nil
	}
	return newTerm(opField, unescape(fmt.Sprint(args[0].args[1].value)), args[0].args[0])
}

// isPath reports whether t reads self, or a field or an item below it, and so is no optional value.
func isPath(t *term) bool {
	return t.op == opVariable && t.name == nameSelf || (t.op == opField || t.op == opItem) && isPath(t.args[0])
}

func isLiteralList(t *term) bool {
	return t.op == opList && len(t.args) > 0 && !slices.ContainsFunc(t.args, func(item *term) bool { return item.op != opLiteral })
}

var comparisons = []string{opEqual, operators.NotEquals, opLess, operators.LessEquals, operators.Greater, operators.GreaterEquals, opIn}

// liftChoice rewrites (c ? a : b) < 1 as c ? a < 1 : b < 1. It returns nil for any other call.
func liftChoice(function string, args []*term) *term {
	if !slices.Contains(comparisons, function) || args[0].op != opIf || args[1].op != opLiteral && !isLiteralList(args[1]) {
		return nil
	}
	choice := args[0].args
	return newTerm(opIf, "", choice[0], normal(function, []*term{choice[1], args[1]}), normal(function, []*term{choice[2], args[1]}))
}

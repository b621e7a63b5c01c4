package rule

import (
	"cmp"
	"math"
	"slices"

	"github.com/dovetail-release/dovetail/charts/crds"
)

// eval returns the result of a condition in the current case, by CEL's logic:
// a false operand of && wins over an error, and so does a true one of ||.
func (p *prover) eval(t *term) any {
	switch t.op {
	case opNot:
		return then(p.eval(t.args[0]), func(v any) any { return v == false })
	case opAnd, opOr:
		return p.join(t.op == opOr, t.args)
	case opIf:
		return then(p.eval(t.args[0]), func(v any) any {
			if v == true {
				return p.eval(t.args[1])
			}
			return p.eval(t.args[2])
		})
	case opHas:
		return p.has(t.args[0])
	case opEqual, opLess, opIn:
		if subject, literals := p.comparison(t); subject != nil {
			return then(p.value(subject), func(v any) any { return compare(t, v, literals) })
		}
		if t.op == opEqual && logical(t.args[0]) && logical(t.args[1]) {
			return then(p.eval(t.args[0]), func(a any) any {
				return then(p.eval(t.args[1]), func(b any) any { return a == b })
			})
		}
	}
	return p.value(t)
}

// then applies next to a result, unless that is open or an error.
func then(result any, next func(any) any) any {
	switch result.(type) {
	case open, failure:
		return result
	}
	return next(result)
}

func (p *prover) join(decisive bool, operands []*term) any {
	var result any = !decisive
	for _, operand := range operands {
		got := p.eval(operand)
		if got == decisive {
			return got
		}
		if _, waiting := result.(open); !waiting && got != !decisive {
			result = got
		}
	}
	return result
}

func logical(t *term) bool {
	_, truth := t.value.(bool)
	return truth || slices.Contains([]string{opAnd, opOr, opNot, opHas, opAll, opEqual, opLess, opIn}, t.op)
}

// scalar returns a literal as a bool, a string or an exact float64, or else nil.
func scalar(value any) any {
	const exact = 1 << 52
	switch value := value.(type) {
	case int64:
		if -exact < value && value < exact {
			return float64(value)
		}
	case bool, string, float64:
		return value
	}
	return nil
}

// comparison takes apart a term that holds one subject against literals. The subject is nil for any other.
func (p *prover) comparison(t *term) (subject *term, literals []any) {
	subject, others := t.args[0], t.args[1:]
	switch {
	case t.op == opIn && others[0].op == opList:
		others = others[0].args
	case t.op != opIn && subject.op == opLiteral:
		subject, others = others[0], t.args[:1]
	}
	for _, other := range others {
		value := scalar(other.value)
		if _, number := value.(float64); value == nil || t.op == opLess && !number {
			return nil, nil
		}
		literals = append(literals, value)
	}
	if logical(subject) || subject.op == opLiteral && scalar(subject.value) == nil {
		return nil, nil
	}
	return subject, literals
}

func compare(t *term, value any, literals []any) any {
	number, ordered := value.(float64)
	switch {
	case t.op != opLess:
		return slices.Contains(literals, value)
	case !ordered:
		return failure{}
	case t.args[0].op == opLiteral:
		return literals[0].(float64) < number
	}
	return number < literals[0].(float64)
}

func (p *prover) collectLiterals(claims []claim) {
	p.literals = map[string][]any{}
	for _, c := range claims {
		c.term.walk(func(t *term) {
			if t.op == opEqual || t.op == opLess || t.op == opIn {
				if subject, literals := p.comparison(t); subject != nil {
					p.literals[subject.key] = append(p.literals[subject.key], literals...)
				}
			}
		})
	}
}

// schemaOf returns the schema, under root, of what a term reads, or nil.
func (p *prover) schemaOf(t *term, root *crds.Schema) *crds.Schema {
	if t.op == opVariable && (t.name == nameSelf || t.name == nameOld && !p.optionalOld) {
		return root
	}
	if t.op != opField && t.op != opItem {
		return nil
	}
	switch parent := p.schemaOf(t.args[0], root); {
	case parent == nil:
		return nil
	case t.op == opField:
		return parent.Properties[t.name]
	case parent.AdditionalProperties != nil:
		return &crds.Schema{Type: "string"}
	case parent.Items != nil && !parent.Items.Nullable:
		return parent.Items
	}
	return nil
}

// isNew reports whether t reads a field that no value of the prior schema has.
func (p *prover) isNew(t *term) bool {
	if t.op != opField {
		return false
	}
	parent := p.schemaOf(t.args[0], p.prior)
	implicit := slices.Contains([]string{"apiVersion", "kind", "metadata", "name", "generateName"}, t.name) && p.schemaOf(t, p.next) == nil
	return parent != nil && parent.Type == "object" && parent.Properties[t.name] == nil &&
		parent.AdditionalProperties == nil && !parent.PreserveUnknownFields && !implicit
}

// exists returns true where reading t gives a value, and a failure where it does not.
func (p *prover) exists(t *term) any {
	if t.op != opField {
		return true
	}
	return then(p.has(t), func(set any) any {
		if set == false {
			return failure{}
		}
		return true
	})
}

func (p *prover) has(field *term) any {
	p.note(field)
	return then(p.exists(field.args[0]), func(any) any {
		parent, own := p.schemaOf(field.args[0], p.prior), p.schemaOf(field, p.prior)
		switch next := p.schemaOf(field, p.next); {
		case p.isNew(field):
			return next != nil && next.Default != nil
		case own != nil && !own.Nullable && (own.Default != nil || slices.Contains(parent.Required, field.name)):
			return true
		}
		return p.assumed(newTerm(opHas, "", field))
	})
}

// value returns the result of a term that the prover cannot see into.
func (p *prover) value(t *term) any {
	p.note(t)
	read := t
	switch t.op {
	case opLiteral:
		return scalar(t.value)
	case opSize:
		read = t.args[0]
	case opAll:
		read = t.args[0].args[0]
	}
	return then(p.exists(read), func(any) any {
		if next := p.schemaOf(t, p.next); p.isNew(t) && next != nil && next.Format == "" && scalar(next.Default) != nil {
			return scalar(next.Default)
		}
		return p.assumed(t)
	})
}

func (p *prover) assumed(t *term) any {
	if result, ok := p.cases[t.key]; ok {
		return result
	}
	return open{t}
}

// total reports whether t, once it is known to exist, cannot fail.
func (p *prover) total(t *term) bool {
	s := p.schemaOf(t, p.prior)
	return s != nil && s.Type != ""
}

// results returns one result for each way in which the claims can see a term.
func (p *prover) results(t *term) []any {
	s := p.schemaOf(t, p.prior)
	switch {
	case t.op == opHas && p.total(t.args[0].args[0]), s != nil && s.Type == "boolean":
		return []any{false, true}
	case t.op == opSize && p.total(t.args[0]) && p.schemaOf(t.args[0], p.prior).Format == "":
		least, most := sizes(p.schemaOf(t.args[0], p.prior))
		return p.numbers(t, true, least, most)
	case s != nil && (s.Type == "integer" || s.Type == "number"):
		return p.numbers(t, s.Type == "integer", s.Minimum, s.Maximum)
	case s != nil && s.Type == "string" && s.Format == "" && len(s.Enum) > 0:
		return slices.DeleteFunc(slices.Clone(s.Enum), func(value any) bool { return scalar(value) == nil })
	case s != nil && s.Type == "string":
		return append(distinct(p.literals[t.key]), unlisted{})
	case len(p.literals[t.key]) == 0:
		return []any{false, true, failure{}}
	}
	return distinct(slices.Concat(p.literals[t.key], p.numbers(t, false, nil, nil), []any{false, true, unlisted{}, failure{}}))
}

// sizes returns the bounds on the size of a value of s. Those meant for another type, such as a list's maxLength, bound nothing.
func sizes(s *crds.Schema) (least, most *float64) {
	bounds := map[string][2]*int64{
		"string": {s.MinLength, s.MaxLength}, "array": {s.MinItems, s.MaxItems}, "object": {s.MinProperties, s.MaxProperties},
	}[s.Type]
	if bounds[1] != nil {
		most = new(float64(*bounds[1]))
	}
	return new(float64(*cmp.Or(bounds[0], new(int64)))), most
}

// numbers returns the numbers at and next to each one that t is compared with, within the bounds.
func (p *prover) numbers(t *term, whole bool, lowest, highest *float64) (numbers []any) {
	marks := []float64{0}
	for _, bound := range []*float64{lowest, highest} {
		if bound != nil {
			marks = append(marks, *bound)
		}
	}
	for _, value := range p.literals[t.key] {
		if number, ok := value.(float64); ok {
			marks = append(marks, number)
		}
	}
	for _, mark := range marks {
		near := []float64{math.Nextafter(mark, math.Inf(-1)), mark, math.Nextafter(mark, math.Inf(1))}
		if whole {
			near = []float64{math.Ceil(mark) - 1, math.Floor(mark), math.Floor(mark) + 1}
		}
		for _, number := range near {
			if (lowest == nil || number >= *lowest) && (highest == nil || number <= *highest) {
				numbers = append(numbers, number)
			}
		}
	}
	return distinct(numbers)
}

func distinct(values []any) (kept []any) {
	seen := map[any]bool{}
	for _, value := range values {
		if !seen[value] {
			seen[value], kept = true, append(kept, value)
		}
	}
	return kept
}

package rule

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/dovetail-release/dovetail/charts/crds"
)

// An Outcome is what a rule says of a value.
type Outcome int

// The outcomes. The API server rejects a value on Fails and on Errs.
const (
	Holds Outcome = iota
	Fails
	// Errs is an error that the server meets too, such as reading an absent field.
	Errs
	// Unsure is the outcome of a rule that needs a function which only the server has.
	Unsure
)

// costLimit is the API server's limit on one run of one rule.
const costLimit = 1_000_000

func compile(text string) func() (cel.Program, error) {
	return sync.OnceValues(func() (cel.Program, error) {
		env, err := environment()
		if err != nil {
			return nil, err
		}
		tree, issues := env.Parse(text)
		if issues.Err() != nil {
			return nil, issues.Err()
		}
		return env.Program(tree, cel.CostLimit(costLimit), cel.EvalOptions(cel.OptOptimize), cel.OptimizeRegex(compileFind))
	})
}

// certain matches the errors that come from the value, and not from what this package lacks.
var certain = regexp.MustCompile(`^(no such key|index out of bounds|type conversion error|division by zero|modulus by zero|integer overflow)`)

// Input is the variables of the rules on one value.
type Input struct {
	schema    *crds.Schema
	old       any
	converted any
}

// NewInput prepares self, whose schema is s. Old is the stored value, or nil if there is none.
func NewInput(s *crds.Schema, self, old any) Input {
	return Input{s, old, convert(s, self)}
}

// Run applies the rule, and returns its cost in CEL's units too.
// A transition rule holds where nothing is stored, unless it asks to run then too.
func (r Rule) Run(in Input) (outcome Outcome, cost int) {
	variables := map[string]any{nameSelf: in.converted}
	if r.Transition {
		variables[nameOld] = convert(in.schema, in.old)
		switch {
		case r.OptionalOldSelf && in.old == nil:
			variables[nameOld] = types.OptionalNone
		case r.OptionalOldSelf:
			variables[nameOld] = types.OptionalOf(types.DefaultTypeAdapter.NativeToValue(variables[nameOld]))
		case in.old == nil:
			return Holds, 0
		}
	}
	program, err := r.program()
	if err != nil {
		return Unsure, 0
	}
	result, details, err := program.Eval(variables)
	if cost = costLimit; details.ActualCost() != nil {
		cost = int(*details.ActualCost())
	}
	switch {
	case err != nil && certain.MatchString(err.Error()):
		return Errs, cost
	case result == types.True:
		return Holds, cost
	case result == types.False:
		return Fails, cost
	}
	return Unsure, cost
}

// convert gives a value the CEL types of its schema.
func convert(s *crds.Schema, value any) any {
	if s == nil {
		return value
	}
	switch value := value.(type) {
	case map[string]any:
		object := make(map[string]any, len(value))
		for name, field := range value {
			switch property := s.Properties[name]; {
			case s.AdditionalProperties != nil:
				object[name] = convert(s.AdditionalProperties, field)
			case property != nil && field != nil:
				object[escape(name)] = convert(property, field)
				if slices.Contains(reserved, name) {
					object[name] = object[escape(name)]
				}
			}
		}
		return object
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = convert(s.Items, item)
		}
		if s.ListType == "set" || s.ListType == "map" {
			return unorderedList{types.NewDynamicList(types.DefaultTypeAdapter, list)}
		}
		return list
	case int64:
		if s.Type == "number" {
			return float64(value)
		}
	case string:
		if typed, err := convertText(s.Format, value); err == nil {
			return typed
		}
		return types.NewErr("a %s that only the server can read", s.Format)
	}
	return value
}

// An unorderedList is a set or a keyed list, which the server compares whatever its order.
type unorderedList struct{ traits.Lister }

func (l unorderedList) Equal(other ref.Val) ref.Val {
	list, ok := other.(traits.Lister)
	return types.Bool(ok && l.Size() == list.Size() && !slices.ContainsFunc(items(list), func(item ref.Val) bool { return l.Contains(item) != types.True }))
}

// Add has no result, since the server merges such lists where CEL would join them.
func (unorderedList) Add(ref.Val) ref.Val { return types.NoSuchOverloadErr() }

// Typed reports whether rules read a string of the format as another type, such as a duration.
func Typed(format string) bool {
	value, _ := convertText(format, "")
	_, plain := value.(string)
	return !plain
}

func convertText(format, text string) (any, error) {
	switch format {
	case "date-time":
		return time.Parse(time.RFC3339, text)
	case "date":
		return time.Parse(time.DateOnly, text)
	case "duration":
		return time.ParseDuration(text)
	case "byte":
		return base64.StdEncoding.DecodeString(text)
	}
	return text, nil
}

// A rule spells a property as a CEL identifier.
var (
	reserved = strings.Fields("true false null in as break const continue else for function if import let loop package namespace return var void while")
	escaper  = strings.NewReplacer("__", "__underscores__", ".", "__dot__", "-", "__dash__", "/", "__slash__")
	restorer = strings.NewReplacer("__underscores__", "__", "__dot__", ".", "__dash__", "-", "__slash__", "/")
)

func escape(name string) string {
	if slices.Contains(reserved, name) {
		return "__" + name + "__"
	}
	return escaper.Replace(name)
}

func unescape(identifier string) string {
	if bare := strings.Trim(identifier, "_"); escape(bare) == identifier && slices.Contains(reserved, bare) {
		return bare
	}
	return restorer.Replace(identifier)
}

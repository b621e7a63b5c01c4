package rule

import (
	"regexp"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/ext"
	"cel.dev/cel-go/interpreter"
)

// environment holds what Kubernetes adds to CEL.
var environment = sync.OnceValues(func() (*cel.Env, error) {
	text, list := cel.StringType, cel.ListType(cel.DynType)
	method := func(name string, args []*cel.Type, result *cel.Type, binding cel.OverloadOpt) cel.EnvOption {
		return cel.Function(name, cel.MemberOverload("kubernetes_"+name, args, result, binding))
	}
	return cel.NewEnv(append(parsedTypes(),
		cel.OptionalTypes(), cel.DefaultUTCTimeZone(true), cel.CrossTypeNumericComparisons(true),
		ext.Strings(ext.StringsVersion(2)), ext.Sets(), ext.Lists(), ext.TwoVarComprehensions(), ext.Network(),
		method("find", []*cel.Type{text, text}, text, search(func(re *regexp.Regexp, in string) any { return re.FindString(in) })),
		method("findAll", []*cel.Type{text, text}, list, search(func(re *regexp.Regexp, in string) any { return re.FindAllString(in, -1) })),
		method("isSorted", []*cel.Type{list}, cel.BoolType, cel.UnaryBinding(isSorted)),
		method("min", []*cel.Type{list}, cel.DynType, fold(keep(types.IntNegOne))),
		method("max", []*cel.Type{list}, cel.DynType, fold(keep(types.IntOne))),
		method("sum", []*cel.Type{list}, cel.DynType, fold(add)),
	)...)
})

// compileFind compiles a literal expression of find once, and not for each string.
var compileFind = &interpreter.RegexOptimization{
	Function: "find", RegexIndex: 1,
	Factory: func(call interpreter.InterpretableCall, expression string) (interpreter.InterpretableCall, error) {
		re, err := regexp.Compile(expression)
		return interpreter.NewCall(call.ID(), call.Function(), call.OverloadID(), call.Args(), func(args ...ref.Val) ref.Val {
			if text, ok := args[0].(types.String); ok {
				return types.String(re.FindString(string(text)))
			}
			return types.NoSuchOverloadErr()
		}), err
	},
}

func search(find func(*regexp.Regexp, string) any) cel.OverloadOpt {
	return cel.BinaryBinding(func(text, expression ref.Val) ref.Val {
		re, err := regexp.Compile(string(expression.(types.String)))
		if err != nil {
			return types.WrapErr(err)
		}
		return types.DefaultTypeAdapter.NativeToValue(find(re, string(text.(types.String))))
	})
}

func items(list ref.Val) (all []ref.Val) {
	for it := list.(traits.Lister).Iterator(); it.HasNext() == types.True; {
		all = append(all, it.Next())
	}
	return all
}

func order(a, b ref.Val) ref.Val {
	if ordered, ok := a.(traits.Comparer); ok {
		return ordered.Compare(b)
	}
	return types.NoSuchOverloadErr()
}

func isSorted(list ref.Val) ref.Val {
	all := items(list)
	for i := 1; i < len(all); i++ {
		if sign := order(all[i-1], all[i]); types.IsError(sign) {
			return sign
		} else if sign == types.IntOne {
			return types.False
		}
	}
	return types.True
}

// fold combines the items of a list. The result for an empty one depends on a type that only the server knows.
func fold(combine func(a, b ref.Val) ref.Val) cel.OverloadOpt {
	return cel.UnaryBinding(func(list ref.Val) ref.Val {
		all := items(list)
		if len(all) == 0 {
			return types.NoSuchOverloadErr()
		}
		result := all[0]
		for _, item := range all[1:] {
			result = combine(result, item)
		}
		return result
	})
}

func keep(sign types.Int) func(a, b ref.Val) ref.Val {
	return func(a, b ref.Val) ref.Val {
		if got := order(b, a); types.IsError(got) {
			return got
		} else if got == sign {
			return b
		}
		return a
	}
}

func add(a, b ref.Val) ref.Val {
	if adder, ok := a.(traits.Adder); ok {
		return adder.Add(b)
	}
	return types.NoSuchOverloadErr()
}

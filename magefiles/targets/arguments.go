package targets

import (
	"slices"
	"strings"

	"github.com/dovetail-release/dovetail/policy"
	"github.com/dovetail-release/dovetail/release/plan"
)

// guard refuses a command line on which anything but its own arguments follows
// a target that writes. Mage would run "release -yes v9.0.0" as "release -yes",
// and complain of the rest only after the tag is pushed.
func guard(args []string, target string, positional []string) error {
	if at := slices.IndexFunc(positional, isFlag); at >= 0 {
		return plan.Usagef("%s takes its argument before its flags, and %q is a flag: see mage -h %[1]s", target, positional[at])
	}
	at := slices.IndexFunc(args, func(arg string) bool {
		return strings.HasSuffix(":"+strings.ToLower(arg), ":"+target)
	})
	own := len(positional)
	if at < 0 {
		// An alias, or a target of the user's own, called this one. Then only its consent can be found.
		at, own = slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(strings.ToLower(arg), "-yes") }), 0
	}
	if at < 0 {
		return nil
	}
	for _, arg := range args[min(len(args), at+1+own):] {
		if !isFlag(arg) {
			return plan.Usagef("%q is no argument of %s, so nothing was done: write flags as -name=value, and run other targets separately", arg, target)
		}
	}
	return nil
}

func isFlag(arg string) bool { return strings.HasPrefix(arg, "-") }

// value returns a flag's value, or the zero value if it was not given.
func value[T any](flag *T) (v T) {
	if flag != nil {
		v = *flag
	}
	return v
}

// list splits a comma-separated value.
func list(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' })
}

// parsed reads a flag with parse. An empty flag counts as not given, as workflows pass their unused inputs.
func parsed[T any](name string, flag *string, parse func(string) (T, error)) (v T, err error) {
	if value(flag) == "" {
		return v, nil
	}
	if v, err = parse(*flag); err != nil {
		return v, plan.Usagef("-%s: %v", name, err)
	}
	return v, nil
}

// lineFlag reads -line. The result is nil if it was not given.
func lineFlag(flag *string) (*policy.Line, error) {
	return parsed("line", flag, func(text string) (*policy.Line, error) {
		line, err := policy.ParseLine(text)
		return &line, err
	})
}

// parseVersion also takes a version that was typed without its "v".
func parseVersion(text string) (policy.Version, error) {
	if v, err := policy.ParseVersion("v" + text); err == nil {
		return v, nil
	}
	return policy.ParseVersion(text)
}

package rule

import (
	"math/big"
	"net/url"
	"reflect"
	"regexp"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"github.com/Masterminds/semver/v3"
)

// parsedTypes declares Kubernetes' quantities, versions, URLs and name formats.
// Where only the server knows the answer, the result is an error that makes the rule [Unsure].
func parsedTypes() []cel.EnvOption {
	compare := func(name string, result func(sign int) any) cel.EnvOption {
		return cel.Function(name,
			cel.MemberOverload("quantity_"+name, []*cel.Type{celType[*big.Rat](), celType[*big.Rat]()}, cel.DynType,
				binary(func(a, b *big.Rat) any { return result(a.Cmp(b)) })),
			cel.MemberOverload("semver_"+name, []*cel.Type{celType[*semver.Version](), celType[*semver.Version]()}, cel.DynType,
				binary(func(a, b *semver.Version) any { return result(a.Compare(b)) })))
	}
	options := []cel.EnvOption{
		compare("compareTo", func(sign int) any { return sign }),
		compare("isLessThan", func(sign int) any { return sign < 0 }),
		compare("isGreaterThan", func(sign int) any { return sign > 0 }),
		getter("asApproximateFloat", func(q *big.Rat) any { n, _ := q.Float64(); return n }),
		getter("major", func(v *semver.Version) any { return int64(v.Major()) }), //nolint:gosec // The server converts them too.
		getter("minor", func(v *semver.Version) any { return int64(v.Minor()) }), //nolint:gosec // As above.
		getter("patch", func(v *semver.Version) any { return int64(v.Patch()) }), //nolint:gosec // As above.
		getter("getScheme", func(u *url.URL) any { return u.Scheme }),
		getter("getHost", func(u *url.URL) any { return u.Host }),
		getter("getHostname", func(u *url.URL) any { return u.Hostname() }),
		getter("getPort", func(u *url.URL) any { return u.Port() }),
		getter("getEscapedPath", func(u *url.URL) any { return u.EscapedPath() }),
		getter("getQuery", func(u *url.URL) any { return map[string][]string(u.Query()) }),
		cel.Function("validate", cel.MemberOverload("format_validate", []*cel.Type{celType[nameFormat](), cel.StringType}, cel.DynType, cel.BinaryBinding(validate))),
	}
	for name, format := range nameFormats {
		options = append(options, cel.Function("format."+name, cel.Overload("format_"+name, nil, celType[nameFormat](),
			cel.FunctionBinding(func(...ref.Val) ref.Val { return opaque[nameFormat]{format} }))))
	}
	options = append(options, parsers("quantity", "isQuantity", parseQuantity)...)
	options = append(options, parsers("semver", "isSemver", parseVersion)...)
	return append(options, parsers("url", "isURL", parseURL)...)
}

// specimens holds strings that a function accepts, for a search to start from.
var specimens = map[string][]any{
	"quantity": {"1", "0", "-1"}, "isQuantity": {"1"}, "semver": {"1.0.0", "0.0.0"}, "isSemver": {"1.0.0"},
	"url": {"https://example.com", "http://example.com:8080/a?b=c"}, "isURL": {"https://example.com", "http://example.com:8080/a?b=c"},
	"ip": {"192.0.2.1", "2001:db8::1"}, "isIP": {"192.0.2.1", "2001:db8::1"},
	"cidr": {"192.0.2.0/24", "2001:db8::/32"}, "isCIDR": {"192.0.2.0/24", "2001:db8::/32"},
	"validate": {"Not a name"},
}

// An opaque is a Go value that rules reach only through functions.
type opaque[T any] struct{ value T }

func celType[T any]() *cel.Type { return cel.OpaqueType(reflect.TypeFor[T]().String()) }

func (o opaque[T]) Type() ref.Type                            { return celType[T]() }
func (o opaque[T]) Value() any                                { return o.value }
func (o opaque[T]) ConvertToNative(reflect.Type) (any, error) { return o.value, nil }
func (o opaque[T]) ConvertToType(ref.Type) ref.Val            { return types.NoSuchOverloadErr() }
func (o opaque[T]) Equal(other ref.Val) ref.Val {
	switch mine := any(o.value).(type) {
	case *big.Rat:
		theirs, ok := other.Value().(*big.Rat)
		return types.Bool(ok && mine.Cmp(theirs) == 0)
	case *semver.Version:
		theirs, ok := other.Value().(*semver.Version)
		return types.Bool(ok && mine.Equal(theirs))
	}
	return types.Bool(reflect.DeepEqual(o.value, other.Value()))
}

func getter[T any](name string, get func(T) any) cel.EnvOption {
	return cel.Function(name, cel.MemberOverload("kubernetes_"+name, []*cel.Type{celType[T]()}, cel.DynType,
		cel.UnaryBinding(func(v ref.Val) ref.Val { return types.DefaultTypeAdapter.NativeToValue(get(v.Value().(T))) })))
}

func binary[T any](combine func(a, b T) any) cel.OverloadOpt {
	return cel.BinaryBinding(func(a, b ref.Val) ref.Val {
		return types.DefaultTypeAdapter.NativeToValue(combine(a.Value().(T), b.Value().(T)))
	})
}

// parsers declares the function that parses a string, and the one that tells whether it can.
func parsers[T any](name, test string, parse func(string) (T, Outcome)) []cel.EnvOption {
	declare := func(name string, result func(value T, valid bool) ref.Val) cel.EnvOption {
		return cel.Function(name, cel.Overload("kubernetes_"+name, []*cel.Type{cel.StringType}, cel.DynType, cel.UnaryBinding(func(text ref.Val) ref.Val {
			value, outcome := parse(string(text.(types.String)))
			if outcome == Unsure {
				return types.NoSuchOverloadErr()
			}
			return result(value, outcome == Holds)
		})))
	}
	return []cel.EnvOption{
		declare(test, func(_ T, valid bool) ref.Val { return types.Bool(valid) }),
		declare(name, func(value T, valid bool) ref.Val {
			if !valid {
				return types.NewErr("type conversion error from string to %s", name)
			}
			return opaque[T]{value}
		}),
	}
}

var (
	// plainQuantity matches those that the server neither rounds nor caps.
	plainQuantity = regexp.MustCompile(`^([+-]?\d{1,6}(?:\.\d{1,3})?|[+-]?\d{1,18}$)(|m|[kMGT]|[KMGT]i)$`)
	// noQuantity matches some of the strings that it refuses.
	noQuantity = regexp.MustCompile(`^$|[^-+.\deEinumkKMGTP]`)
)

func parseQuantity(text string) (*big.Rat, Outcome) {
	m := plainQuantity.FindStringSubmatch(text)
	switch {
	case noQuantity.MatchString(text):
		return nil, Fails
	case m == nil:
		return nil, Unsure
	}
	// The pattern allows only decimals.
	value, _ := new(big.Rat).SetString(m[1])
	if m[2] == "m" {
		return value.Mul(value, big.NewRat(1, 1000)), Holds
	}
	unit := map[string]int64{"": 1, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "Ki": 1 << 10, "Mi": 1 << 20, "Gi": 1 << 30, "Ti": 1 << 40}[m[2]]
	return value.Mul(value, big.NewRat(unit, 1)), Holds
}

func parseVersion(text string) (*semver.Version, Outcome) {
	switch version, err := semver.StrictNewVersion(text); {
	case strings.ContainsAny(text, "-+"):
		// Libraries differ on what a prerelease may hold.
		return nil, Unsure
	case err != nil:
		return nil, Fails
	default:
		return version, Holds
	}
}

func parseURL(text string) (*url.URL, Outcome) {
	if _, err := url.ParseRequestURI(text); err != nil {
		return nil, Fails
	}
	parsed, err := url.Parse(text)
	if err != nil {
		return nil, Unsure
	}
	return parsed, Holds
}

// A nameFormat is one of the formats of Kubernetes' names.
type nameFormat struct {
	pattern string
	most    int
}

const dnsLabel = `[a-z0-9]([-a-z0-9]*[a-z0-9])?`

var nameFormats = map[string]nameFormat{
	"dns1123Label":     {dnsLabel, 63},
	"dns1123Subdomain": {dnsLabel + `(\.` + dnsLabel + `)*`, 253},
	"dns1035Label":     {`[a-z]([-a-z0-9]*[a-z0-9])?`, 63},
	"labelValue":       {`([A-Za-z0-9]([-\w.]*[A-Za-z0-9])?)?`, 63},
	"qualifiedName":    {`(` + dnsLabel + `(\.` + dnsLabel + `)*/)?[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?`, 253 + 1 + 63},
}

// validate returns the optional list of a name's faults. Their wording is not the server's.
func validate(format, name ref.Val) ref.Val {
	f, text := format.Value().(nameFormat), string(name.(types.String))
	if fits, _ := regexp.MatchString("^(?:"+f.pattern+")$", text); fits && len(text) <= f.most {
		return types.OptionalNone
	}
	return types.OptionalOf(types.NewStringList(types.DefaultTypeAdapter, []string{"not a valid name"}))
}

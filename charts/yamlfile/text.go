package yamlfile

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

var (
	lineBreak    = regexp.MustCompile("\r\n|[\r\n\u0085\u2028\u2029]")
	properties   = regexp.MustCompile(`^(?:(?:&[\w-]+|![^\s,\]}]*)(?:\s+(?:#[^\r\n]*\s+)*|\b|$))*`)
	doubleQuoted = regexp.MustCompile(`^(?s)"(?:[^"\\]|\\.)*"`)
	singleQuoted = regexp.MustCompile(`^'(?:[^']|'')*'`)
	blockHeader  = regexp.MustCompile(`^[|>][^\r\n]*\s*`)
	// Narrower than what YAML allows, so that it holds inside braces too.
	plainText = regexp.MustCompile(`^[~^]?\w(?:[\w./+@:-]*[\w./+@-])?$`)
	// YAML 1.1, which Helm reads, has more booleans and base-60 numbers.
	oldLiteral = regexp.MustCompile(`^(?i:y|n|yes|no|on|off|[\d_]+(:[0-5]?\d)+(\.[\d_]*)?)$`)
)

// A source is the text of a file.
type source string

// edit sets node to value, or adds the missing keys below it. The node is nil in an empty file.
func edit(data []byte, node *yaml.Node, missing []string, value string) ([]byte, error) {
	s := source(data)
	switch {
	case node == nil:
		if !strings.HasSuffix("\n"+strings.TrimPrefix(string(s), "\ufeff"), "\n") {
			s += source(s.eol())
		}
		return []byte(string(s) + s.block(missing, value, 0) + s.eol()), nil
	case len(missing) == 0 && node.Kind != yaml.ScalarNode:
		return nil, errors.New("it holds a list or keys: give it a single value")
	case len(missing) == 0:
		return s.replace(node, written(node, value)), nil
	case node.Tag == "!!null":
		return s.replace(node, "{"+flow(missing, value)+"}"), nil
	case node.Kind != yaml.MappingNode:
		return nil, errors.New("what should hold " + missing[0] + " is a list or a single value: give it keys")
	case node.Style&yaml.FlowStyle != 0:
		at, entry := s.start(node)+len("{"), flow(missing, value)
		if len(node.Content) > 0 {
			entry += ", "
		}
		return s.splice(at, at, entry), nil
	}
	return s.add(node, missing, value), nil
}

func (s source) splice(from, to int, text string) []byte {
	return []byte(string(s[:min(from, len(s))]) + text + string(s[min(to, len(s)):]))
}

func (s source) eol() string { return cmp.Or(lineBreak.FindString(string(s)), "\n") }

// offset returns the byte at which a node begins. The parser counts characters, and no byte-order mark.
func (s source) offset(node *yaml.Node) int {
	rest := strings.TrimPrefix(string(s), "\ufeff")
	for range node.Line - 1 {
		if at := lineBreak.FindStringIndex(rest); at != nil {
			rest = rest[at[1]:]
		}
	}
	for range node.Column - 1 {
		_, size := utf8.DecodeRuneInString(rest)
		rest = rest[size:]
	}
	return len(s) - len(rest)
}

// start returns the byte at which a node's value begins, after its anchor and tag.
func (s source) start(node *yaml.Node) int {
	at := s.offset(node)
	skipped := properties.FindString(string(s[at:]))
	if empty(node) {
		skipped = strings.TrimRight(skipped, " \t\r\n")
	}
	return at + len(skipped)
}

func empty(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.Value == "" && node.Style&^yaml.TaggedStyle == 0
}

// span returns the bytes of a scalar with its quotes, or of the text below a block scalar's header.
func (s source) span(node *yaml.Node) (from, to int) {
	from = s.start(node)
	switch {
	case node.Style&yaml.DoubleQuotedStyle != 0:
		return from, from + len(doubleQuoted.FindString(string(s[from:])))
	case node.Style&yaml.SingleQuotedStyle != 0:
		return from, from + len(singleQuoted.FindString(string(s[from:])))
	case isBlock(node):
		from += len(blockHeader.FindString(string(s[from:])))
	}
	to = from
	for word := range strings.FieldsSeq(node.Value) {
		if at := strings.Index(string(s[to:]), word); at >= 0 {
			to += at + len(word)
		}
	}
	return from, to
}

func isBlock(node *yaml.Node) bool { return node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 }

func (s source) replace(node *yaml.Node, text string) []byte {
	from, to := s.span(node)
	if empty(node) {
		text = " " + text
	}
	return s.splice(from, to, text)
}

// add puts a new entry after the mapping's last simple one, or else in front.
func (s source) add(mapping *yaml.Node, keys []string, value string) []byte {
	indent := mapping.Content[0].Column - 1
	entry, newline := s.block(keys, value, indent), s.eol()+strings.Repeat(" ", indent)
	for i, node := range slices.Backward(mapping.Content) {
		if i%2 == 1 && node.Kind == yaml.ScalarNode && !isBlock(node) {
			_, end := s.span(node)
			end += strings.IndexAny(string(s[end:])+"\n", "\r\n")
			return s.splice(end, end, newline+entry)
		}
	}
	at := s.offset(mapping.Content[0])
	return s.splice(at, at, entry+newline)
}

func (s source) block(keys []string, value string, indent int) string {
	if len(keys) == 1 {
		return scalar(keys[0], "") + ": " + scalar(value, "")
	}
	return scalar(keys[0], "") + ":" + s.eol() + strings.Repeat(" ", indent+2) + s.block(keys[1:], value, indent+2)
}

// flow writes as JSON does, so that a JSON file stays one.
func flow(keys []string, value string) string {
	if len(keys) == 1 {
		return strconv.Quote(keys[0]) + ": " + strconv.Quote(value)
	}
	return strconv.Quote(keys[0]) + ": {" + flow(keys[1:], value) + "}"
}

// written returns value in the style of the scalar that it replaces.
func written(old *yaml.Node, value string) string {
	quoted := strconv.Quote(value)
	switch {
	case old.Style&yaml.DoubleQuotedStyle != 0:
		return quoted
	case old.Style&yaml.SingleQuotedStyle != 0 && !strings.ContainsFunc(value, func(r rune) bool { return !strconv.IsPrint(r) }):
		return "'" + strings.ReplaceAll(value, "'", "''") + "'"
	case isBlock(old):
		return value
	}
	return scalar(value, old.Tag)
}

// scalar leaves out the quotes where value reads as a string, or as the type that the key had.
func scalar(value, oldTag string) string {
	tag := (&yaml.Node{Kind: yaml.ScalarNode, Value: value}).ShortTag()
	if plainText.MatchString(value) && !oldLiteral.MatchString(value) && (tag == "!!str" || tag == oldTag && tag != "!!null") {
		return value
	}
	return strconv.Quote(value)
}

package crds

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// expression stands for a value that only Helm could compute.
const expression = "HELM_EXPRESSION"

var (
	// An action ends at the first "}}" that is outside its strings and comments.
	action = regexp.MustCompile(`(?s)\{\{-?\s*(/\*.*?\*/|(?:"(?:[^"\\\n]|\\.)*"|` + "`[^`]*`|[^\"`])*?)" + `\s*-?\}\}`)
	// A silent action adds nothing to its own line.
	silent = regexp.MustCompile(`^(/\*|\$\w*\s*:?=|(if|else|end|with|range|define|block)\b)|\bnindent\b`)
	word   = regexp.MustCompile(`^\w*`)
)

// ParseTemplate is [Parse] for a Helm template that is CRD YAML with actions inserted.
// It renders nothing: it takes the first branch of each condition, leaves out
// lines that hold only actions, and reads an expression in a value as the text
// HELM_EXPRESSION. Lines keep their numbers.
func ParseTemplate(name string, data []byte) ([]CRD, error) {
	return (&decoder{file: name, template: true}).parse([]byte(withoutActions(string(data))))
}

func withoutActions(text string) string {
	var out strings.Builder
	var open blocks
	write := func(part string, keep bool) {
		if !keep {
			part = strings.Repeat("\n", strings.Count(part, "\n"))
		}
		out.WriteString(part)
	}
	for {
		at := action.FindStringSubmatchIndex(text)
		if at == nil {
			write(text, true)
			break
		}
		write(text[:at[0]], open.shown())
		body := text[at[2]:at[3]]
		open = open.after(word.FindString(body))
		if literal, err := strconv.Unquote(body); err == nil {
			write(literal, open.shown())
		} else {
			write(expression, open.shown() && !silent.MatchString(body))
			write(text[at[0]:at[1]], false)
		}
		text = text[at[1]:]
	}
	lines := strings.Split(out.String(), "\n")
	for i, line := range lines {
		if strings.Contains(line, expression) && strings.Trim(strings.ReplaceAll(line, expression, ""), " \t\r\ufeff") == "" {
			lines[i] = ""
		}
	}
	return strings.Join(lines, "\n")
}

// blocks says, for each open block, whether its text is shown.
type blocks []bool

func (b blocks) shown() bool { return len(b) == 0 || b[len(b)-1] }

func (b blocks) after(keyword string) blocks {
	switch {
	case slices.Contains([]string{"if", "with", "range", "block", "define"}, keyword):
		return append(b, b.shown() && keyword != "define")
	case keyword == "else" && len(b) > 0:
		return append(b[:len(b)-1], false)
	case keyword == "end" && len(b) > 0:
		return b[:len(b)-1]
	}
	return b
}

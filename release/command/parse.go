package command

import (
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

// parse returns the first command of a comment, and the words that follow it on its line.
func parse(body, trigger string) (name string, words []string) {
	body = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(body, "\ufeff"))
	// Our own comments may quote a command.
	if strings.HasPrefix(body, "<!-- dovetail:") || !slices.ContainsFunc(strings.Split(body, "\n"), func(line string) bool {
		name, _ := match(line, trigger)
		return name != ""
	}) {
		return "", nil
	}
	for _, line := range proseLines(body) {
		if name, words := match(line, trigger); name != "" {
			return name, words
		}
	}
	return "", nil
}

func match(line, trigger string) (name string, words []string) {
	words = strings.Fields(line)
	for _, command := range []struct{ name, trigger string }{{Snapshot, trigger}, {Backport, "/backport"}} {
		if start := strings.Fields(command.trigger); len(start) > 0 && len(words) >= len(start) && slices.Equal(words[:len(start)], start) {
			return command.name, words[len(start):]
		}
	}
	return "", nil
}

var quotingTag = regexp.MustCompile(`(?i)<(/?)(?:blockquote|q|code|pre|samp|kbd|tt)[\s>]`)

// proseLines returns the lines whose first character is plain text when the
// Markdown is rendered: not in a quote, in code, in a link or in an HTML comment.
func proseLines(body string) []string {
	source := []byte(body)
	var lines []string
	// quoted counts the HTML elements that are open and that quote.
	quoted := 0
	html := func(segments *text.Segments) {
		for _, tag := range quotingTag.FindAllSubmatch(segments.Value(source), -1) {
			quoted = max(0, quoted+1-2*len(tag[1]))
		}
	}
	_ = ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(source)), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Blockquote, *ast.CodeSpan, *ast.Link, *ast.Image:
			return ast.WalkSkipChildren, nil
		case *ast.HTMLBlock:
			html(node.Lines())
			if node.HasClosure() {
				closure := text.NewSegments()
				closure.Append(node.ClosureLine)
				html(closure)
			}
		case *ast.RawHTML:
			html(node.Segments)
		case *ast.Text:
			if at := node.Segment.Start; quoted == 0 && (at == 0 || body[at-1] == '\n') {
				line, _, _ := strings.Cut(body[at:], "\n")
				lines = append(lines, line)
			}
		}
		return ast.WalkContinue, nil
	})
	return lines
}

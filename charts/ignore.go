package charts

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// ignoreRules are the lines of a .helmignore. They only look like those of git:
// any rule that applies ignores a file for good, and "!" applies to all that does not match.
type ignoreRules []ignoreRule

type ignoreRule struct {
	pattern                     string
	negated, dirOnly, wholePath bool
}

func parseIgnore(name, text string) (ignoreRules, error) {
	rules := ignoreRules{{pattern: "templates/.?*", wholePath: true}}
	for i, line := range strings.Split(strings.TrimPrefix(text, bom), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		if strings.Contains(line, "**") {
			return nil, fmt.Errorf("%s:%d: Helm does not take ** in %q: a pattern without a slash matches at any depth", name, i+1, line)
		}
		if _, err := path.Match(line, ""); err != nil {
			return nil, fmt.Errorf("%s:%d: %q is not a pattern: close its brackets, or escape them with a backslash", name, i+1, line)
		}
		if len(rules) > maxIgnoreRules {
			return nil, fmt.Errorf("%s:%d: there are more than the limit of %d patterns: use wildcards, or ignore whole folders", name, i+1, maxIgnoreRules)
		}
		var rule ignoreRule
		line, rule.negated = strings.CutPrefix(line, "!")
		line, rule.dirOnly = strings.CutSuffix(line, "/")
		rule.pattern, rule.wholePath = strings.TrimPrefix(line, "/"), strings.Contains(line, "/")
		rules = append(rules, rule)
	}
	return rules, nil
}

func (rules ignoreRules) ignore(name string, isDir bool) bool {
	return slices.ContainsFunc(rules, func(rule ignoreRule) bool {
		subject := name
		if !rule.wholePath {
			subject = path.Base(name)
		}
		matched, _ := path.Match(rule.pattern, subject)
		return (matched && (isDir || !rule.dirOnly)) != rule.negated
	})
}

package commits

import (
	"regexp"
	"slices"
	"strings"

	"github.com/dovetail-release/dovetail/policy"
)

var (
	// A backport's title often names its line first, as in "[release-1.2] fix: …".
	leadingLabel = regexp.MustCompile(`^(?:(?:\[[^\]]*\]|\([^)]*\)):?\s*)+`)
	conventional = regexp.MustCompile(`^([A-Za-z]+)\s?(!?)(?:\(([^)]*)\))?(!?)\s?:`)
	// In capitals the word marks a break wherever it stands. In lower case it is prose, unless it is set apart.
	breakingMark = regexp.MustCompile(`(?:^|[\s(\[:,!*])BREAKING(?:$|[\s)\]:,!*]|[_-]CHANGES?[\s):])|(?i:^breaking(?:[ -]changes?)?\s?:|[(\[]breaking(?:[ -]changes?)?[)\]])`)
	// A ticket's name may stand before the type, and git quotes a title that it applies again.
	laterBang    = regexp.MustCompile(`(?:\s|^Reapply ")[a-z]+(?:\([^)]*\))?!: `)
	notBreaking  = regexp.MustCompile(`(?i)\b(?:non|not|no|without|avoid|avoids|prevent|prevents)(?: an?)?[ -]breaking`)
	footer       = regexp.MustCompile(`^\s*(?:[*-]\s+)?(?:\*\*)?(?i:BREAKING[ -]CHANGES?|BREAKING)(?:\*\*)?:(?:\*\*)?\s*(.*)$`)
	squashed     = regexp.MustCompile(`^\* (.+)$`)
	nextEntry    = regexp.MustCompile(`^(?:\* |-{3,}$|[A-Z][A-Za-z]+(?:-[A-Za-z]+)+: |\(cherry picked from )`)
	section      = regexp.MustCompile(`^(?:#|\*\*|-{3,}$|[A-Z][A-Za-z]+(?:-[A-Za-z]+)+: |\(cherry picked from |\* [a-z]+(?:\([^)]*\))?!?: )`)
	releaseNote  = regexp.MustCompile("(?s)```release-notes?[ \t]*\n(.*?)```")
	actionLine   = regexp.MustCompile(`(?im)^(?:release[ -]notes?:\s*)?[\[*]*action[ -]required[\]*:]+\s*(.+)$`)
	actionWords  = regexp.MustCompile(`(?i)(\bno )?\baction[ -]required\b`)
	htmlComment  = regexp.MustCompile(`(?s)<!--.*?-->`)
	nothing      = regexp.MustCompile(`(?i)^(?:[*-] )?(?:none|no|n/?a|nothing)\.?$`)
	releaseTitle = regexp.MustCompile(`^release: \S*v\d+\.\d+\.\d+\S*(?: \(#\d+\))?$`)
)

// Declares reports whether a commit message or a pull request's title declares a break.
func Declares(message string) bool {
	return classify(split(message)).Verdict == policy.Breaking
}

// classify fills in the rule, the verdict and the action. The verdict is empty where no release is called for.
func classify(title, body string) policy.Finding {
	body = htmlComment.ReplaceAllString(body, "")
	footnote, footed := breakingFooter(body)
	action := requiredAction(body)
	kind, breaks := readTitle(title)
	switch {
	case action != "":
		return policy.Finding{Rule: "action-required", Verdict: policy.Breaking, Action: strings.TrimSpace(footnote + " " + action)}
	case breaks || footed:
		return policy.Finding{Rule: "declared-break", Verdict: policy.Breaking, Action: footnote}
	case kind == "feat" || kind == "feature":
		return policy.Finding{Rule: "feature", Verdict: policy.Feature}
	case slices.Contains([]string{"docs", "doc", "test", "tests", "ci"}, kind) || releaseTitle.MatchString(title):
		return policy.Finding{}
	case slices.Contains([]string{"fix", "perf", "chore", "build", "refactor", "revert", "style", "deps"}, kind):
		return policy.Finding{Rule: "fix", Verdict: policy.Fix}
	}
	return policy.Finding{Rule: "unclassified", Verdict: policy.Fix}
}

func readTitle(title string) (kind string, breaks bool) {
	bare := leadingLabel.ReplaceAllString(title, "")
	// A revert quotes the marks of the commit that it undoes.
	if strings.HasPrefix(bare, `Revert "`) {
		return "revert", false
	}
	breaks = breakingMark.MatchString(notBreaking.ReplaceAllString(title, ""))
	if m := conventional.FindStringSubmatch(bare); m != nil {
		return strings.ToLower(m[1]), breaks || m[2]+m[4] != ""
	}
	return "", breaks || laterBang.MatchString(bare) && !strings.HasPrefix(strings.ToLower(bare), "revert ")
}

// breakingFooter finds a footer anywhere in the body, or a breaking title among
// the bullets of a squash. Its text ends with its paragraph, or at the next bullet or trailer.
func breakingFooter(body string) (text string, found bool) {
	var texts []string
	lines := strings.Split(body, "\n")
	for i := 0; i < len(lines); i++ {
		m := footer.FindStringSubmatch(lines[i])
		if m == nil {
			if bullet := squashed.FindStringSubmatch(lines[i]); bullet != nil {
				kind, breaks := readTitle(bullet[1])
				found = found || breaks && kind != ""
			}
			continue
		}
		words := strings.Fields(m[1])
		if len(words) == 0 && i+2 < len(lines) && strings.TrimSpace(lines[i+1]) == "" && !section.MatchString(lines[i+2]) {
			// The footer is a heading, with its text in the next paragraph.
			i++
		}
		for ; i+1 < len(lines) && strings.TrimSpace(lines[i+1]) != "" && (len(words) == 0 || !nextEntry.MatchString(lines[i+1])); i++ {
			words = append(words, strings.Fields(lines[i+1])...)
		}
		if note := strings.Join(words, " "); !nothing.MatchString(note) {
			texts, found = append(texts, note), true
		}
	}
	return strings.Join(texts, " "), found
}

// requiredAction returns the text of a release note that says "action required", as Kubernetes projects write it.
func requiredAction(body string) string {
	for _, note := range releaseNote.FindAllStringSubmatch(body, -1) {
		if m := actionWords.FindStringSubmatch(note[1]); m != nil && m[1] == "" {
			return strings.Join(strings.Fields(note[1]), " ")
		}
	}
	if m := actionLine.FindStringSubmatch(body); m != nil && !nothing.MatchString(strings.TrimSpace(m[1])) {
		return strings.TrimSpace(m[1])
	}
	return ""
}

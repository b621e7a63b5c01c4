package command

import (
	"strings"
	"testing"
)

const trigger = "/widget snapshot"

// parseCases gives, for each comment, its command and the words after it.
var parseCases = map[string]string{
	"/widget snapshot": "snapshot",
	"Looks good.\r\n/widget   snapshot\tabc \r\nThanks": "snapshot abc",
	"\ufeff/widget snapshot":                            "snapshot",
	"one\r/widget snapshot":                             "snapshot",
	"/widget snapshot\n---":                             "snapshot",
	"> quoted\n\n/widget snapshot":                      "snapshot",
	"```\ncode\n```\n/widget snapshot":                  "snapshot",
	"<pre>x\n</pre>\n\n/widget snapshot":                "snapshot",
	"- an item\n/widget snapshot":                       "snapshot",
	"/backport 1.8, 1.9\n/widget snapshot":              "backport 1.8, 1.9",
	"":                                                  "",
	"/widget":                                           "",
	"/widget snapshots":                                 "",
	"/widget snapshot;reboot":                           "",
	"/widget\nsnapshot":                                 "",
	"try /widget snapshot":                              "",
	"  /widget snapshot":                                "",
	"    /widget snapshot":                              "",
	"# /widget snapshot":                                "",
	"> /widget snapshot":                                "",
	"> you wrote\n/widget snapshot":                     "",
	"`/widget snapshot`":                                "",
	"`code\n/widget snapshot\nmore`":                    "",
	"```sh\n/widget snapshot\n```":                      "",
	"~~~\n```\n/widget snapshot":                        "",
	"````\n```\n/widget snapshot\n````":                 "",
	"<!--\n\n/widget snapshot\n\n-->":                   "",
	"text <!--\n/widget snapshot\n-->":                  "",
	"<pre>\n\n/widget snapshot\n</pre>":                 "",
	"a <code>\n/widget snapshot\n</code>":               "",
	"<blockquote>\n\n/widget snapshot\n\n</blockquote>": "",
	"[a](b \"\n/widget snapshot\n\")":                   "",
	"<!-- dovetail:snapshot -->\n/widget snapshot":      "",
}

func TestACommandStartsALineOutsideQuotesAndCode(t *testing.T) {
	t.Parallel()
	for body, want := range parseCases {
		name, words, _ := parse(body, trigger)
		if got := strings.TrimSpace(name + " " + strings.Join(words, " ")); got != want {
			t.Errorf("%q gives %q, want %q", body, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for body := range parseCases {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		lines := strings.FieldsFunc(strings.TrimPrefix(body, "\ufeff"), func(r rune) bool { return r == '\n' || r == '\r' })
		name, words, _ := parse(body, trigger)
		found := name == ""
		for _, line := range lines {
			is, rest := match(line, trigger)
			found = found || is == name && strings.Join(rest, " ") == strings.Join(words, " ")
		}
		if !found {
			t.Errorf("no line holds %s %q", name, words)
		}
		fence := strings.Repeat("~", strings.Count(body, "~")+3)
		for _, hidden := range []string{"> " + strings.Join(lines, "\n> "), fence + "\n" + body + "\n" + fence} {
			if name, _, _ := parse(hidden, trigger); name != "" {
				t.Errorf("%q gives %s", hidden, name)
			}
		}
	})
}

func FuzzParseEvent(f *testing.F) {
	f.Add(`{"action": "created", "issue": {"number": 1, "pull_request": {}}, "comment": {"body": null}}`)
	f.Add(`{"issue": []}`)
	f.Fuzz(func(t *testing.T, data string) {
		if e, err := parseEvent("issue_comment", []byte(data)); err == nil && e.Comment == nil || err != nil && !strings.Contains(err.Error(), "fix:") {
			t.Errorf("got %v and %v", e, err)
		}
	})
}

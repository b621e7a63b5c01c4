package yamlfile_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/dovetail-release/dovetail/charts/yamlfile"
)

var edits = []struct{ name, before, path, value, after string }{
	{"comments stay", "# renovate: x\nappVersion:   1.0.0  # why\n\nb: 1.0.0\n", "appVersion", "1.1.0", "# renovate: x\nappVersion:   1.1.0  # why\n\nb: 1.0.0\n"},
	{"double quotes", `a: "x\"y" # "z"`, "a", "2", `a: "2" # "z"`},
	{"single quotes", "a: 'it''s'\n", "a", "o'k", "a: 'o''k'\n"},
	{"BOM and CRLF", "\ufeffa: x\r\nb: z\r\n", "a", "v1", "\ufeffa: v1\r\nb: z\r\n"},
	{"bare CR", "a: x\rb: z\r", "b", "v1", "a: x\rb: v1\r"},
	{"UTF-16", "\xff\xfea\x00:\x00 \x00x\x00", "a", "z", "\xff\xfea\x00:\x00 \x00z\x00"},
	{"wide characters", "{é😀: x, b: old}", "b", "new", "{é😀: x, b: new}"},
	{"a range stays bare", "v: ~2.0.0\n", "v", "~2.1.0", "v: ~2.1.0\n"},
	{"a number stays bare", "max: 1.29\n", "max", "1.30", "max: 1.30\n"},
	{"text stays text", "tag: latest\n", "tag", "1.30", "tag: \"1.30\"\n"},
	{"an old boolean is quoted", "a: x\n", "a", "no", "a: \"no\"\n"},
	{"cleared", "digest: sha256:abc\n", "digest", "", "digest: \"\"\n"},
	{"empty", "a: # none\nb: 1\n", "a", "x", "a: x # none\nb: 1\n"},
	{"null", "a: ~\n", "a", "x", "a: x\n"},
	{"tag and unused anchor", "a: &v !!str 1.0\n", "a", "1.1.0", "a: &v !!str 1.1.0\n"},
	{"on the next line", "a:\n  x\n  y\nb: 1\n", "a", "z", "a:\n  z\nb: 1\n"},
	{"folded", "a: >-\n  1.0.0\nb: 1\n", "a", "1.1.0", "a: >-\n  1.1.0\nb: 1\n"},
	{"in a list", "d:\n- v: a\n- v: b\n", "d.1.v", "c", "d:\n- v: a\n- v: c\n"},
	{"the last document", "a: x\n---\na: y\n---\nb: 1\n", "a", "z", "a: x\n---\na: z\n---\nb: 1\n"},
	{"the later duplicate", "a: x\na: y\n", "a", "z", "a: x\na: z\n"},
	{"unchanged behind an alias", "a: &v x\nb: *v\n", "b", "x", "a: &v x\nb: *v\n"},
	{"a missing key", "i:\r\n  r: x # c\r\n  l: [1]\r\nz: 1", "i.tag", "v1", "i:\r\n  r: x # c\r\n  tag: v1\r\n  l: [1]\r\nz: 1"},
	{"missing keys", "a: x", "b.c", "v", "a: x\nb:\n  c: v"},
	{"a missing key in front", "- l: [1]\n", "0.b", "v", "- b: v\n  l: [1]\n"},
	{"a missing key in JSON", `{"a": 1}`, "b", "v", `{"b": "v", "a": 1}`},
	{"below null", "i:\nz: 1\n", "i.tag", "v", "i: {\"tag\": \"v\"}\nz: 1\n"},
	{"an empty file", "# nothing", "a", "v", "# nothing\na: v\n"},
}

func TestSetChangesOneScalarAndNoOtherByte(t *testing.T) {
	t.Parallel()
	for _, e := range edits {
		got, err := yamlfile.Set("f.yaml", []byte(e.before), e.value, strings.Split(e.path, ".")...)
		if err != nil || string(got) != e.after {
			t.Errorf("%s: got %q, %v; want %q", e.name, got, err, e.after)
		}
	}
}

func TestSetNamesWhatItCannotEdit(t *testing.T) {
	t.Parallel()
	for _, e := range []struct{ text, path, want string }{
		{"a: &v x\nb: *v\n", "a", "f.yaml:1: an anchor ties the edited value to b"},
		{"a: &v x\nb: *v\n", "b", "an anchor ties the edited value to a"},
		{"a: &m {t: x}\nb: {<<: *m}\n", "b.t", "an anchor ties the edited value to a.t"},
		{"a: &m {t: x}\nb: *m\n", "a.new", "an anchor ties the edited value to b"},
		{"z: 1\na: [x]\n", "a", "f.yaml:2: cannot set a: it holds a list"},
		{"a: x\n", "a.b", "give it keys"},
		{"a: |\n  x\n", "a", "write it as key: value"},
		{"a: [\n", "a", "f.yaml:"},
	} {
		if _, err := yamlfile.Set("f.yaml", []byte(e.text), "v", strings.Split(e.path, ".")...); err == nil || !strings.Contains(err.Error(), e.want) {
			t.Errorf("%q at %s: got %v, want %q", e.text, e.path, err, e.want)
		}
	}
}

func TestKeysThatShareAnAnchorMayMoveTogether(t *testing.T) {
	t.Parallel()
	got, err := yamlfile.SetAll("f.yaml", []byte("a: &v x\nb: *v\n"),
		yamlfile.Change{Path: []string{"a"}, Value: "z"}, yamlfile.Change{Path: []string{"b"}, Value: "z"})
	if want := "a: &v z\nb: *v\n"; err != nil || string(got) != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func FuzzSet(f *testing.F) {
	for _, e := range edits {
		f.Add(e.before, e.path, e.value)
	}
	f.Fuzz(func(t *testing.T, text, dotted, value string) {
		path := strings.Split(dotted, ".")
		edited, err := yamlfile.Set("f.yaml", []byte(text), value, path...)
		if err != nil || !utf8.ValidString(value) {
			return
		}
		roots, err := yamlfile.Parse("f.yaml", edited)
		found := false
		for _, root := range roots {
			if node := yamlfile.Find(root, path...); node != nil {
				found = node.Value == value
			}
		}
		if err != nil || !found {
			t.Fatalf("%q does not hold %q at %s: %v", edited, value, dotted, err)
		}
		if again, err := yamlfile.Set("f.yaml", edited, value, path...); err != nil || string(again) != string(edited) {
			t.Fatalf("a second edit of %q gives %q, %v", edited, again, err)
		}
	})
}

func ExampleSet() {
	edited, err := yamlfile.Set("Chart.yaml", []byte("# renovate: image=app\nappVersion: '1.0.0' # pinned\n"), "1.1.0", "appVersion")
	fmt.Print(string(edited), err)
	// Output:
	// # renovate: image=app
	// appVersion: '1.1.0' # pinned
	// <nil>
}

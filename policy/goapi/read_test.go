package goapi

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestCodeThatDoesNotTypeCheckIsAnError(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, code, want string
		edited           bool
	}{
		{"unknown type", "func F() Missing", "p/p.go:2", false},
		{"unclosed brace", "func F() {", "p/p.go:2", false},
		{"conflict marker", "<<<<<<< HEAD", "p/p.go:2", false},
		{"bad declaration", "type T struct{ a b c }", "p/p.go:2", false},
		{"declared twice", "func F()\nfunc F()", "redeclared", false},
		{"import cycle", "import \"example.test/m/q\"\ntype T q.T", "cycle", false},
		{"edited body", "func f() int { return \"\" }", "p/p.go:2", true},
	} {
		files := tree("p/p.go", "package p\n"+c.code, "q/q.go", "package q\nimport \"example.test/m/p\"\ntype T struct{}\nvar V p.T")
		if c.name != "import cycle" {
			delete(files, "q/q.go")
		}
		m := fixture(files, ".", modulePath)
		if c.edited {
			m.Edited = func(string) bool { return true }
		}
		_, err := NewReader(linux()).Read(m, nil)
		if _, ok := errors.AsType[*CodeError](err); !ok || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), modulePath) {
			t.Errorf("%s: got %v, want the package and %q", c.name, err, c.want)
		}
	}
}

func TestAnEditCanBreakTheBodiesOfOtherPackages(t *testing.T) {
	t.Parallel()
	const calls = "package p\nimport \"example.test/m/internal/x\"\nfunc F() { x.Help() }"
	for internal, want := range map[string]string{"": "p/p.go:3", "func Help() { missing() }": "x/x.go:2", "func Help() {}": "<nil>"} {
		m := fixture(tree(
			"p/p.go", calls, "internal/x/x.go", "package x\n"+internal,
			"c/c.go", "package c\nimport \"C\"\nfunc F() { C.free(nil) }", "cmd/main.go", "package main\nfunc main() { missing() }",
		), ".", modulePath)
		m.Edited = func(dir string) bool { return dir == "internal/x" }
		if _, err := NewReader(linux()).Read(m, nil); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestEditedPackagesThatCompilePass(t *testing.T) {
	t.Parallel()
	m := fixture(tree("p/asm_amd64.s", "", "p/p.go", `package p

import (
	"bytes"
	_ "embed"
	"fmt"
	"io"
	"unsafe"
)

//go:embed p.go
var Source string

func inAssembly() int

func F(w io.Writer) error {
	var b bytes.Buffer
	bytes := &b
	if s, ok := w.(fmt.Stringer); ok {
		bytes.WriteString(s.String())
	}
	_, err := io.CopyN(w, bytes, int64(unsafe.Sizeof(b)))
	return err
}`), ".", modulePath)
	m.Edited = func(string) bool { return true }
	if _, err := NewReader(linux()).Read(m, nil); err != nil {
		t.Error(err)
	}
}

func TestOnlyWhatTheAPIReachesIsRead(t *testing.T) {
	t.Parallel()
	m := fixture(tree(
		"p/p.go", "package p\nimport (\"example.test/dep\"; \"example.test/absent\")\nfunc F(dep.Client) { absent.Call() }",
		"dep/dep.go", "package dep\nimport \"example.test/absent\"\ntype Client interface{ Get() absent.T }\nvar V absent.T",
	), ".", modulePath)
	if _, err := NewReader(linux()).Read(m, nil); err != nil {
		t.Error(err)
	}
}

func TestCgoInTheAPINeedsTheGoCommand(t *testing.T) {
	t.Parallel()
	for _, code := range []string{`import "C"; type T C.int`, `import "example.test/dep"; const Limit = dep.Limit`} {
		files := tree("p.go", "package p; "+code, "dep/dep.go", `package dep; import "C"; const Limit = C.LIMIT`)
		if _, err := NewReader(linux()).Read(fixture(files, ".", modulePath), nil); !errors.Is(err, ErrNeedsGo) {
			t.Errorf("%s: got %v", code, err)
		}
	}
}

func TestPlatformsFollowTheChangedFiles(t *testing.T) {
	t.Parallel()
	files := tree("a.go", "package p", "e_linux.go", "package p", "b_windows.go", "package p", "c.go", "//go:build !linux\n\npackage p", "d.go", "//go:build tools\n\npackage p")
	for changed, want := range map[string][]Platform{
		"a.go d.go gone.go": {linux()},
		"b_windows.go":      {linux(), {"windows", "amd64"}},
		"a.go e_linux.go":   {linux(), {"darwin", "arm64"}},
		"e_linux.go":        {linux()},
		"c.go":              {linux(), {"darwin", "arm64"}},
	} {
		if got, err := Platforms(strings.Fields(changed), files); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %v, %v, want %v", changed, got, err, want)
		}
	}
}

func FuzzWhatReadsHasNoFindingsAgainstItself(f *testing.F) {
	f.Add(generate(0, 2, ""))
	f.Add("package p; type (()); var (()); const (A = iota; B); type I interface{ comparable; M() I }")
	f.Fuzz(func(t *testing.T, src string) {
		m := fixture(tree("p.go", src), ".", modulePath)
		before, err := NewReader(linux()).Read(m, nil)
		if err != nil {
			return
		}
		after, err := NewReader(linux()).Read(m, before)
		if err != nil {
			t.Fatal(err)
		}
		if got := Compare(before, after, nil).Findings(); len(got) > 0 {
			t.Error(listing(got))
		}
	})
}

package goapi

import (
	"fmt"
	"go/build"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/dovetail-release/dovetail/policy"
)

const modulePath = "example.test/m"

// fixture returns the module in dir. Its folder dep is the module example.test/dep.
func fixture(files fs.FS, dir, modulePath string) Module {
	return Module{
		Path: modulePath, Files: files, Dir: dir,
		Ignore: func(name string) bool { return strings.HasPrefix(name+"/", path.Join(dir, "dep")+"/") },
		Locate: func(importPath string) (Folder, error) {
			if below, ok := strings.CutPrefix(importPath, modulePath); ok {
				return Folder{Path: importPath, Files: files, Dir: path.Join(dir, below)}, nil
			}
			if below, ok := strings.CutPrefix(importPath, "example.test/"); ok {
				return Folder{Path: importPath, Files: files, Dir: path.Join(dir, below)}, nil
			}
			standard := os.DirFS(filepath.Join(build.Default.GOROOT, "src"))
			return Folder{Path: importPath, Files: standard, Dir: importPath, Version: "std", Standard: true}, nil
		},
	}
}

func tree(namesAndTexts ...string) fstest.MapFS {
	files := fstest.MapFS{}
	for i := 0; i < len(namesAndTexts); i += 2 {
		files[namesAndTexts[i]] = &fstest.MapFile{Data: []byte(namesAndTexts[i+1])}
	}
	return files
}

func read(t testing.TB, old, next Module) (before, after *API) {
	t.Helper()
	reader := NewReader(linux())
	before, err := reader.Read(old, nil)
	if err != nil {
		t.Fatal(err)
	}
	if after, err = reader.Read(next, before); err != nil {
		t.Fatal(err)
	}
	return before, after
}

func findings(t testing.TB, files fs.FS, stable func(string) bool) []policy.Finding {
	t.Helper()
	before, after := read(t, fixture(files, "old", modulePath), fixture(files, "new", modulePath))
	return Compare(before, after, stable).Findings()
}

func listing(findings []policy.Finding) string {
	var text strings.Builder
	for _, f := range findings {
		fmt.Fprintf(&text, "%s %s %s: %s\n", f.Verdict, f.Rule, f.Subject, f.Detail)
		if f.Verdict != policy.Feature && f.Before+f.After != "" {
			fmt.Fprintf(&text, "\t%s\n", strings.TrimSpace(f.Before+" → "+f.After))
		}
	}
	return text.String()
}

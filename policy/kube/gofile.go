package kube

import (
	"bytes"
	"go/build/constraint"
	"go/parser"
	"go/scanner"
	"go/token"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A goFile is what one Go file says. Its uses have no file name, since equal content may stand at several paths.
type goFile struct {
	main    bool
	imports []string
	uses    []Use
	err     error
}

func readGoFile(source []byte) *goFile {
	if !built(source) {
		return &goFile{}
	}
	files := token.NewFileSet()
	header, err := parser.ParseFile(files, "", source, parser.ImportsOnly|parser.SkipObjectResolution)
	f := &goFile{main: header.Name.Name == "main", err: err}
	apiVersions := map[string]string{}
	for _, spec := range header.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		f.imports = append(f.imports, imported)
		name := path.Base(imported)
		if spec.Name != nil {
			name = spec.Name.Name
		}
		types := strings.Replace(imported, "k8s.io/client-go/applyconfigurations/", "k8s.io/api/", 1)
		if apiVersion, ok := builtIn().packages[types]; ok && apiVersion != "v1" {
			apiVersions[name] = apiVersion
		} else if !ok && apiPackage.MatchString(imported) {
			f.uses = append(f.uses, Use{APIVersion: imported, Unknown: true, Line: files.PositionFor(spec.Pos(), false).Line})
		}
	}
	if len(apiVersions) > 0 || mayCallClient(source) {
		f.uses = append(f.uses, namedTypes(source, apiVersions)...)
	}
	return f
}

var apiPackage = regexp.MustCompile(`^k8s\.io/api/\w+/v\d\w*$`)

// built reports whether the file's //go:build line holds on Linux, macOS or Windows without custom tags.
func built(source []byte) bool {
	var tokens scanner.Scanner
	tokens.Init(token.NewFileSet().AddFile("", -1, len(source)), source, nil, scanner.ScanComments)
	for _, tok, text := tokens.Scan(); tok == token.COMMENT; _, tok, text = tokens.Scan() {
		if !constraint.IsGoBuild(text) {
			continue
		}
		expr, err := constraint.Parse(text)
		platforms := [][]string{{"linux", "unix", "amd64"}, {"linux", "unix", "arm64", "cgo"}, {"darwin", "unix", "arm64"}, {"windows", "amd64"}}
		return err != nil || slices.ContainsFunc(platforms, func(tags []string) bool {
			return expr.Eval(func(tag string) bool {
				return tag == "gc" || strings.HasPrefix(tag, "go1.") || slices.Contains(tags, tag)
			})
		})
	}
	return true
}

// mayCallClient spares most files the scan: a clientset's call ends in a version, as in PolicyV1().
func mayCallClient(source []byte) bool {
	for {
		at := bytes.Index(source, []byte("()."))
		if at < 0 {
			return false
		}
		if at > 0 && '1' <= source[at-1] && source[at-1] <= '9' {
			return true
		}
		source = source[at+len("()."):]
	}
}

// namedTypes finds the types that the file names through its imports, or reaches through
// a clientset or an informer factory. Tokens are enough, so newer syntax does no harm.
func namedTypes(source []byte, apiVersions map[string]string) []Use {
	var tokens scanner.Scanner
	file := token.NewFileSet().AddFile("", -1, len(source))
	tokens.Init(file, source, nil, 0)
	var uses []Use
	// chain holds the names of the selector that is being read, as in a.b().c.
	var chain []string
	for previous := token.ILLEGAL; previous != token.EOF; {
		pos, tok, name := tokens.Scan()
		if tok == token.IDENT {
			if previous != token.PERIOD {
				chain = chain[:0]
			}
			chain = append(chain, name)
			if use := selected(chain, apiVersions); use.matters() {
				uses = append(uses, use.at("", file.PositionFor(pos, false).Line))
			}
		}
		previous = tok
	}
	return Distinct(uses)
}

// selected returns the type that the last name of a chain stands for, or the zero value.
func selected(chain []string, apiVersions map[string]string) Use {
	n, qualifier := len(chain), "."
	if n > 1 {
		qualifier = chain[n-2]
	}
	if apiVersion, ok := apiVersions[qualifier]; ok && n <= 2 {
		return builtIn().kinds[[2]string{apiVersion, strings.TrimSuffix(chain[n-1], "List")}]
	}
	if n < 3 || !strings.Contains(qualifier, "V") {
		return Use{}
	}
	if qualifier[0] == 'V' {
		qualifier = chain[n-3] + qualifier
	}
	return builtIn().clients[strings.ToLower(qualifier+"."+chain[n-1])]
}

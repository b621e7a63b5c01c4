package backport

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/build/constraint"
	"go/parser"
	"go/printer"
	"go/token"
	"path"
	"slices"
	"strings"

	"github.com/dovetail-release/dovetail/policy"
)

// A declared name is a top-level name of the package in dir, or NAME.MEMBER.
type declared struct{ dir, name string }

// declarations holds the source text of all in a Go file that can shape an API.
// Function bodies, comments, parameter names and unexported functions cannot.
type declarations map[declared]string

func declare(name string, source []byte) (declarations, error) {
	file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.SkipObjectResolution|parser.ParseComments)
	if err != nil || file.Name.Name == "main" {
		return nil, err
	}
	d := declarations{}
	add := func(member, text string) { d[declared{path.Dir(name), member}] += text }
	for _, group := range file.Comments {
		for _, comment := range group.List {
			if constraint.IsGoBuild(comment.Text) {
				add("go:build", comment.Text)
			}
		}
	}
	for _, decl := range file.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			if decl.Recv != nil && len(decl.Recv.List) == 1 {
				receiver := text(decl.Recv.List[0].Type)
				base, _, _ := strings.Cut(strings.TrimPrefix(receiver, "*"), "[")
				add(base+"."+decl.Name.Name, receiver+signature(decl.Type))
			} else if decl.Name.IsExported() {
				add(decl.Name.Name, signature(decl.Type))
			}
		case *ast.GenDecl:
			declareSpecs(decl, add)
		}
	}
	return d, nil
}

func declareSpecs(decl *ast.GenDecl, add func(member, text string)) {
	var value string
	for i, spec := range decl.Specs {
		switch spec := spec.(type) {
		case *ast.ValueSpec:
			// A constant without a value repeats the one before it, with the next iota.
			if spec.Type != nil && decl.Tok == token.VAR {
				value = text(spec.Type)
			} else if len(spec.Values) > 0 {
				value = text(&ast.CallExpr{Fun: cmp.Or[ast.Expr](spec.Type, ast.NewIdent("_")), Args: spec.Values})
			}
			for _, name := range spec.Names {
				add(name.Name, decl.Tok.String()+" "+strings.ReplaceAll(value, "iota", fmt.Sprint(i)))
			}
		case *ast.TypeSpec:
			add(spec.Name.Name, fmt.Sprint("type ", spec.Assign.IsValid(), fieldTypes(spec.TypeParams)))
			declareType(spec.Name.Name, spec.Type, add)
		}
	}
}

func declareType(name string, definition ast.Expr, add func(member, text string)) {
	fields, isStruct := definition.(*ast.StructType)
	if !isStruct {
		add(name, text(definition))
		return
	}
	for _, field := range fields.Fields.List {
		if len(field.Names) == 0 {
			add(name+"."+strings.TrimPrefix(path.Ext("."+strings.TrimPrefix(text(field.Type), "*")), "."), text(field.Type))
		}
		for _, member := range field.Names {
			add(name+"."+member.Name, text(field.Type))
		}
	}
}

func signature(f *ast.FuncType) string {
	return fmt.Sprint("func", fieldTypes(f.TypeParams), fieldTypes(f.Params), fieldTypes(f.Results))
}

func fieldTypes(fields *ast.FieldList) []string {
	if fields == nil {
		return nil
	}
	var types []string
	for _, field := range fields.List {
		types = append(types, slices.Repeat([]string{text(field.Type)}, max(len(field.Names), 1))...)
	}
	return types
}

// text prints an expression without its comments and layout.
func text(node ast.Expr) string {
	ast.Inspect(node, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.Field:
			n.Doc, n.Comment = nil, nil
		case *ast.FuncLit:
			n.Body = &ast.BlockStmt{}
		}
		return true
	})
	var out strings.Builder
	_ = printer.Fprint(&out, token.NewFileSet(), node)
	return out.String()
}

// lostIn returns the exported declarations that after lacks or has in another form.
// A variable's value is no part of the API, so a variable counts only where it is gone.
func (d declarations) lostIn(after declarations) []policy.Finding {
	var findings []policy.Finding
	for key := range d {
		if slices.ContainsFunc(strings.Split(key.name, "."), func(name string) bool { return !token.IsExported(name) }) {
			continue
		}
		f := policy.Finding{Source: policy.GoAPI, Verdict: policy.Review, Subject: key.dir + "." + key.name}
		if now, ok := after[key]; !ok {
			f.Rule = "removed"
		} else if now != d[key] && !strings.HasPrefix(now, "var ") {
			f.Rule = "changed"
		} else {
			continue
		}
		findings = append(findings, f)
	}
	slices.SortFunc(findings, func(a, b policy.Finding) int { return strings.Compare(a.Subject, b.Subject) })
	return findings
}

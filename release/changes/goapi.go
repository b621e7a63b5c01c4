package changes

import (
	"context"
	"errors"
	"fmt"
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/packages"

	"github.com/dovetail-release/dovetail/policy"
	"github.com/dovetail-release/dovetail/release/internal/git"
)

type apiState struct{}

func (c *comparison) goAPI(ctx context.Context) ([]policy.Finding, error) {
	if c.old.module == nil || c.new.module == nil {
		return nil, nil
	}
	changed, err := c.old.tree.Changed(ctx, c.new.tree)
	if err != nil || !slices.ContainsFunc(changed, func(name string) bool { return strings.HasSuffix(name, ".go") }) {
		return nil, err
	}
	before, oldErr := c.packages(ctx, c.old)
	after, newErr := c.packages(ctx, c.new)
	if err := errors.Join(oldErr, newErr); err != nil {
		return nil, err
	}
	var findings []policy.Finding
	add := func(subject, detail string, compatible bool) {
		f := policy.Finding{Source: policy.GoAPI, Rule: strings.Fields(detail)[0], Verdict: policy.Breaking, Subject: subject, Detail: detail}
		if compatible {
			f.Verdict = policy.Feature
		}
		findings = append(findings, f)
	}
	for dir, old := range before {
		if after[dir] == nil {
			add(dir, "removed", false)
			continue
		}
		for _, change := range apidiff.Changes(old, after[dir]).Changes {
			name, detail, _ := strings.Cut(change.Message, ": ")
			add(dir+"."+strings.NewReplacer("(*", "", ")", "").Replace(name), detail, change.Compatible)
		}
	}
	for dir := range after {
		if before[dir] == nil {
			add(dir, "added", true)
		}
	}
	slices.SortFunc(findings, func(a, b policy.Finding) int { return strings.Compare(a.Subject, b.Subject) })
	return findings, nil
}

func (c *comparison) packages(ctx context.Context, s side) (map[string]*types.Package, error) {
	work, err := git.Of(c.ws).TempWorktree(ctx, s.commit)
	if err != nil {
		return nil, err
	}
	defer work.Remove(ctx)
	loaded, err := packages.Load(&packages.Config{
		Context: ctx, Mode: packages.NeedName | packages.NeedTypes, Dir: filepath.Join(work.Dir, s.module.Dir), Env: work.Env.With("GOWORK=off"),
	}, "./...")
	byDir := map[string]*types.Package{}
	for _, p := range loaded {
		if len(p.Errors) > 0 {
			return nil, fmt.Errorf("%s does not type-check: %w", p.PkgPath, p.Errors[0])
		}
		if p.Name != "main" && !strings.Contains(p.PkgPath+"/", "/internal/") {
			byDir[filepath.ToSlash(filepath.Clean("./"+strings.TrimPrefix(p.PkgPath, s.module.Path)))] = p.Types
		}
	}
	return byDir, err
}

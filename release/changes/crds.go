package changes

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/dovetail-release/dovetail/charts/crds"
	"github.com/dovetail-release/dovetail/policy"
	"github.com/dovetail-release/dovetail/policy/crd"
	"github.com/dovetail-release/dovetail/release/internal/git"
	"github.com/dovetail-release/dovetail/release/workspace"
)

func (c *comparison) crds(ctx context.Context) ([]policy.Finding, error) {
	before, err := c.ws.CRDs(c.old.tree, c.dir)
	if err != nil {
		return nil, fmt.Errorf("at %s: %w", git.Short(c.old.commit), err)
	}
	after, err := c.ws.CRDs(c.new.tree, c.dir)
	if err != nil {
		return nil, fmt.Errorf("at %s: %w", git.Short(c.new.commit), err)
	}
	if dir := c.ws.Config.CRDs.Dir; dir != "" && c.dir == "." {
		if _, err := fs.Stat(c.old.tree, dir); err != nil {
			before = besideSurvivors(before, after)
		}
	}
	var historyErr error
	options := crd.Options{Successors: c.ws.Config.CRDs.Successors}
	// A shallow clone cannot tell what was stored, so there any version may have been.
	if shallow := c.ws.NeedHistory() != nil; !shallow {
		options.StoredBy = func(name, version string) string {
			release, err := c.storedBy(ctx, name, version)
			historyErr = cmp.Or(historyErr, err)
			return release
		}
	}
	findings := crd.Compare(before, after, options)
	return findings, historyErr
}

// besideSurvivors narrows inferred CRDs to the folders that became crds.dir:
// those elsewhere were never part of the release, and have not been removed.
func besideSurvivors(before, after []crds.CRD) []crds.CRD {
	folders := map[string]bool{}
	for _, old := range before {
		if slices.ContainsFunc(after, func(c crds.CRD) bool { return c.Name == old.Name }) {
			folders[path.Dir(old.File)] = true
		}
	}
	return slices.DeleteFunc(before, func(old crds.CRD) bool { return len(folders) > 0 && !folders[path.Dir(old.File)] })
}

// storedBy returns the latest release that stored a version of a CRD, or "" if none did.
// It reads the last release of each line, back to one that does not have the version yet.
func (c *comparison) storedBy(ctx context.Context, name, version string) (string, error) {
	prefix := ""
	if c.old.module != nil {
		prefix = c.old.module.TagPrefix()
	}
	tags := c.ws.Tags(prefix).Stable()
	base, err := c.ws.Base(ctx, tags, c.old.commit, nil)
	if err != nil {
		return "", err
	}
	tags = tags.Where(func(tag workspace.Tag) bool { return tag.Version.Compare(base.Version) <= 0 })
	for len(tags) > 0 {
		tag := tags.Highest()
		tree, err := git.Of(c.ws).Tree(tag.Commit)
		if err != nil {
			return "", err
		}
		all, err := c.ws.CRDs(tree, c.dir)
		if err != nil {
			return "", fmt.Errorf("at %s: %w", tag.Name, err)
		}
		at := slices.IndexFunc(all, func(c crds.CRD) bool { return c.Name == name })
		if at < 0 || all[at].Version(version) == nil {
			break
		}
		if all[at].Version(version).Storage {
			return tag.Name, nil
		}
		tags = tags.Where(func(earlier workspace.Tag) bool { return earlier.Version.Line() != tag.Version.Line() })
	}
	return "", nil
}

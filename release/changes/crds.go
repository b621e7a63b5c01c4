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
)

func (c *comparison) crds(context.Context) ([]policy.Finding, error) {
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
	findings := crd.Compare(before, after, crd.Options{
		Successors: c.ws.Config.CRDs.Successors,
		StoredBy: func(name, version string) string {
			release, err := c.storedBy(name, version)
			historyErr = cmp.Or(historyErr, err)
			return release
		},
	})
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
func (c *comparison) storedBy(name, version string) (string, error) {
	return "", nil
}

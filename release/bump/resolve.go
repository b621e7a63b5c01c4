package bump

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"github.com/dovetail-release/dovetail/policy"
	"github.com/dovetail-release/dovetail/release/internal/git"
	"github.com/dovetail-release/dovetail/release/internal/gomod"
	"github.com/dovetail-release/dovetail/release/plan"
	"github.com/dovetail-release/dovetail/release/workspace"
)

const incompatible = "+incompatible"

// resolve turns what was asked for into one version, so that every module gets the same even if a branch moves.
func (d *draft) resolve(ctx context.Context) error {
	if module.CanonicalVersion(d.from.Version) != d.from.Version {
		return fmt.Errorf("go.mod requires %s, which is not a version\n  fix: run go mod tidy, and commit the result", d.from)
	}
	d.ws.Progressf("looking for versions of %s", d.from.Path)
	query, err := d.query(ctx)
	if d.to = query; err != nil || query == d.from {
		return err
	}
	listed, err := d.lookup(ctx, query, "-retracted")
	if err != nil {
		return d.unavailable(ctx, query, err)
	}
	d.to.Version = listed.Version
	if d.to != d.from && (len(listed.Retracted) > 0 || d.retractedInRepo(ctx, d.to)) {
		d.object("retracted-upstream", strings.TrimSuffix(fmt.Sprintf("upstream has retracted %s: %s", d.to.Version, strings.Join(listed.Retracted, "; ")), ": "),
			"leave out -to for the newest good version")
	}
	return nil
}

// query returns what to ask the go command for.
func (d *draft) query(ctx context.Context) (module.Version, error) {
	asked := d.options.To
	version := "v" + strings.TrimPrefix(asked, "v")
	switch {
	case asked == "" && d.ws.Head.Line != nil:
		return d.newerOrSame(ctx, semver.MajorMinor(d.from.Version))
	case asked == "", asked == "latest":
		return d.newerOrSame(ctx, semver.Major(d.from.Version))
	case module.CanonicalVersion(version) == version:
		return module.Version{Path: d.pathOf(version), Version: version}, nil
	}
	commit, err := d.revision(ctx, asked)
	if err != nil {
		return module.Version{}, err
	}
	if commit != "" {
		m, err := d.source.Module(ctx, commit)
		if err != nil {
			return module.Version{}, fmt.Errorf("-to=%s: %w\n  fix: name a later commit of upstream", asked, err)
		}
		return module.Version{Path: m.Path, Version: commit}, nil
	}
	if line, err := policy.ParseLine(asked); err == nil {
		newest, _, err := d.newest(ctx, "v"+line.String())
		if err == nil && newest.Version == "" {
			err = fmt.Errorf("%s has no stable, unretracted release on line %s\n  fix: name another line, or a version", newest.Path, line)
		}
		return newest, err
	}
	if _, err := d.source.Repo(ctx); err != nil && strings.Trim(asked, "0123456789abcdef") != "" {
		d.Report(plan.Warn(unjudged, fmt.Sprintf("the go command resolves %s, and a module proxy may know only an earlier commit of it", asked),
			"check the commit in the version, or name it with -to=COMMIT"))
	}
	return module.Version{Path: d.from.Path, Version: asked}, nil
}

// revision returns the commit of a branch or another revision of upstream, or "".
// It asks the repository, since a module proxy remembers where a branch was.
func (d *draft) revision(ctx context.Context, name string) (string, error) {
	repo, _ := d.source.Repo(ctx)
	if repo == nil {
		return "", ctx.Err()
	}
	// The clone's own branches are not upstream's.
	commit, err := repo.Resolve(ctx, cmp.Or(repo.Branch(name).Commit, name))
	if errors.Is(err, git.ErrUnknown) {
		return "", nil
	}
	return commit, err
}

func (d *draft) pathOf(version string) string {
	if strings.HasSuffix(version, incompatible) {
		return gomod.Unversioned(d.from.Path)
	}
	v, _ := policy.ParseVersion(version)
	if v.Line().Major >= 2 && semver.Major(version) == semver.Major(d.from.Version) {
		return d.from.Path
	}
	return gomod.PathFor(d.from.Path, v.Line().Major)
}

// newerOrSame returns the newest release of a series, unless the provider is past it, as on a fix that awaits its tag.
func (d *draft) newerOrSame(ctx context.Context, series string) (module.Version, error) {
	newest, all, err := d.newest(ctx, series)
	if err != nil {
		return newest, err
	}
	if top := highest(all, ""); d.ws.Head.Line == nil && semver.Compare(semver.Major(top), series) > 0 {
		d.NewMajor = top
	}
	if semver.Compare(newest.Version, d.from.Version) > 0 {
		return newest, nil
	}
	if newest != d.from {
		if listed, _ := d.lookup(ctx, d.from, "-retracted"); len(listed.Retracted) > 0 {
			d.Report(plan.Warn("retracted-upstream", fmt.Sprintf("upstream has retracted %s, and has no later release in %s", d.from.Version, series),
				fmt.Sprintf("wait for one, or go back with mage bump -to=%s -force", cmp.Or(newest.Version, "VERSION"))))
		}
	}
	return d.from, nil
}

// newest returns the highest good release of a series such as v1 or v1.9, and all the good versions that it saw.
func (d *draft) newest(ctx context.Context, series string) (newest module.Version, all []string, err error) {
	newest.Path = d.pathOf(semver.Canonical(series))
	listed, err := d.lookup(ctx, newest, "-versions")
	if err != nil {
		return newest, nil, d.unavailable(ctx, newest, err)
	}
	// Releases from before upstream had a go.mod are no upgrade for one who uses the module.
	all = slices.DeleteFunc(listed.Versions, func(v string) bool {
		return strings.HasSuffix(v, incompatible) && !strings.HasSuffix(d.from.Version, incompatible)
	})
	unlisted, err := d.unlisted(ctx, newest.Path, all)
	all = slices.DeleteFunc(append(all, unlisted...), func(v string) bool {
		return d.retractedInRepo(ctx, module.Version{Path: d.pathOf(v), Version: v})
	})
	newest.Version = highest(all, series)
	return newest, all, err
}

// unlisted returns the tags that Go's list lacks: those of other majors, and those that a module proxy has not seen yet.
func (d *draft) unlisted(ctx context.Context, modulePath string, listed []string) (versions []string, err error) {
	tags, _ := d.source.Tags(ctx)
	for _, tag := range tags.Stable() {
		v := tag.Version.String()
		if slices.Contains(listed, v) || semver.Compare(v, d.from.Version) <= 0 {
			continue
		}
		if m, err := d.source.Module(ctx, tag.Commit); err == nil && m.Path == d.pathOf(v) {
			versions = append(versions, v)
		}
	}
	if len(versions) == 0 {
		return nil, nil
	}
	known, err := d.lookup(ctx, module.Version{Path: modulePath}, "-versions", "-retracted")
	return slices.DeleteFunc(versions, func(v string) bool { return slices.Contains(known.Versions, v) }), err
}

func highest(versions []string, series string) (top string) {
	for _, v := range versions {
		if (series == "" || strings.HasPrefix(v, series+".")) && semver.Prerelease(v) == "" && semver.Compare(v, top) > 0 {
			top = v
		}
	}
	return top
}

// retractedInRepo reads retractions where Go does, in the latest version's go.mod, which a module proxy may not have yet.
func (d *draft) retractedInRepo(ctx context.Context, m module.Version) bool {
	spans, known := d.retractions[m.Path]
	if !known {
		tags, _ := d.source.Tags(ctx)
		latest := tags.Stable().Where(func(tag workspace.Tag) bool { return d.pathOf(tag.Version.String()) == m.Path }).Highest()
		if latest.Name != "" {
			if file, err := d.source.Module(ctx, latest.Commit); err == nil {
				spans = file.Retracted()
			}
		}
		d.retractions[m.Path] = spans
	}
	v, err := policy.ParseVersion(m.Version)
	return err == nil && slices.ContainsFunc(spans, func(span policy.Span) bool { return span.Contains(v) })
}

func (d *draft) lookup(ctx context.Context, m module.Version, flags ...string) (gomod.Listed, error) {
	return gomod.Lookup(ctx, git.Of(d.ws).Env, d.ws.Config.Timeout, m, flags...)
}

// unavailable explains a version that the go command could not get.
func (d *draft) unavailable(ctx context.Context, m module.Version, cause error) error {
	_, missing := d.source.Commit(ctx, m.Version)
	if commit, _ := d.revision(ctx, cmp.Or(m.Version, "?")); missing == nil || commit != "" {
		return fmt.Errorf("upstream's repository has %s, but the go command cannot get it: %w\n"+
			"  fix: a module proxy or checksum database that was asked before the push remembers the miss for up to 30 minutes: "+
			"run this again later, or set GOPRIVATE=%s to fetch from the repository, unchecked", m.Version, cause, gomod.Unversioned(m.Path))
	}
	return fmt.Errorf("cannot find %s: %w\n  fix: check the name, that it is pushed, and that GOPROXY, GOPRIVATE and your git credentials reach it", m, cause)
}

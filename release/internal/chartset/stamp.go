package chartset

import (
	"cmp"
	"slices"

	"github.com/dovetail-release/dovetail/charts"
	"github.com/dovetail-release/dovetail/policy"
	"github.com/dovetail-release/dovetail/release/config"
)

// A stamp is what a chart is set to. An empty appVersion stays as it is.
type stamp struct {
	version, appVersion string
	// imageKey names the image, and tag gives its new tag from the old one.
	imageKey string
	tag      func(old string) string
	// former holds the versions, besides the chart's present ones, that its README may still name.
	former     []charts.Metadata
	keepReadme bool
}

// stampFor sets a chart to version, as part of the given release.
func stampFor(m member, versioning, version string, release policy.Version) stamp {
	st := stamp{version: version, imageKey: m.Image}
	// Without an appVersion, a chart that has its own version can stay unchanged.
	if m.metadata.AppVersion != "" || versioning != config.Independent && m.metadata.Type != "library" {
		st.appVersion = spelled(release, m.metadata.AppVersion)
	}
	st.tag = func(old string) string {
		switch {
		case old == "" && st.appVersion != "":
			// Templates fall back on appVersion.
			return ""
		case parse(old).IsZero():
			return spelled(release, m.metadata.AppVersion)
		}
		return spelled(release, old)
	}
	return st
}

func (st stamp) apply(c *charts.Chart) error {
	if err := c.SetVersion(st.version, st.appVersion); err != nil || st.imageKey == "" {
		return err
	}
	old, err := c.Image(st.imageKey)
	if err != nil {
		return err
	}
	return c.SetImage(st.imageKey, charts.Image{Tag: st.tag(old.Tag)})
}

// stampAll sets a chart, and each that it holds, to its stamp by folder id. Dependants and READMEs follow.
func (s *set) stampAll(c *charts.Chart, stamps map[string]stamp) error {
	before := map[*charts.Chart]charts.Metadata{}
	for each := range c.All() {
		metadata := each.Metadata
		metadata.Dependencies = slices.Clone(metadata.Dependencies)
		before[each] = metadata
	}
	for each := range c.All() {
		if each.Dir == "" {
			continue
		}
		st, ok := stamps[objectID(s.tree, each.Dir)]
		if ok {
			if err := st.apply(each); err != nil {
				return err
			}
		}
		if st.keepReadme {
			continue
		}
		for _, old := range slices.Insert(slices.Clone(st.former), 0, before[each]) {
			if err := each.UpdateReadme(old); err != nil {
				return err
			}
		}
	}
	return nil
}

// holds returns the members that a chart holds, itself included.
func (s *set) holds(c *charts.Chart) map[*charts.Chart]member {
	held := map[*charts.Chart]member{}
	for each := range c.All() {
		if each.Dir == "" {
			continue
		}
		id := objectID(s.tree, each.Dir)
		if at := slices.IndexFunc(s.members, func(m member) bool { return m.id == id }); at >= 0 {
			held[each] = s.members[at]
		}
	}
	return held
}

// dependenciesFirst returns the members so that each comes after those that it holds.
func (s *set) dependenciesFirst() ([]member, error) {
	size := map[string]int{}
	for _, m := range s.members {
		c, err := charts.Load(s.tree, m.Dir, nil)
		if err != nil {
			return nil, err
		}
		size[m.Dir] = len(s.holds(c))
	}
	return slices.SortedStableFunc(slices.Values(s.members), func(a, b member) int { return cmp.Compare(size[a.Dir], size[b.Dir]) }), nil
}

package chart

import (
	"regexp"

	"github.com/Masterminds/semver/v3"
)

var bound = regexp.MustCompile(`\d+(\.\d+){0,2}`)

// lostKubernetes returns a cluster version that the old kubeVersion admits and the new one does not, or "".
// A constraint changes its answer only at the versions that it names, so it is enough to ask around those.
func lostKubernetes(before, after string) string {
	if before == after {
		return ""
	}
	admittedBefore, admittedAfter := admits(before), admits(after)
	// Managed clusters report versions such as 1.29.4-eks-1, which only a bound with -0 admits.
	for _, suffix := range []string{"", "managed"} {
		for _, named := range bound.FindAllString(before+" "+after+" 1", -1) {
			v, err := semver.NewVersion(named)
			if err != nil {
				continue
			}
			major, minor, patch := v.Major(), v.Minor(), v.Patch()
			for _, near := range [][3]uint64{
				{major, minor, patch}, {major, minor, max(patch, 1) - 1}, {major, max(minor, 1) - 1, 0}, {major, max(minor, 1) - 1, 999},
				{major, minor, patch + 1}, {major, minor + 1, 0}, {major, 999, 0},
			} {
				if probe := semver.New(near[0], near[1], near[2], suffix, ""); probe.Major() == 1 && admittedBefore(probe) && !admittedAfter(probe) {
					return probe.String()
				}
			}
		}
	}
	return ""
}

// admits answers as Helm does: no constraint admits every cluster, and a broken one none.
func admits(constraint string) func(*semver.Version) bool {
	parsed, err := semver.NewConstraint(constraint)
	return func(v *semver.Version) bool { return constraint == "" || err == nil && parsed.Check(v) }
}

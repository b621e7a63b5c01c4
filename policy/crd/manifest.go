package crd

import (
	"slices"

	"github.com/dovetail-release/dovetail/charts/crds"
	"github.com/dovetail-release/dovetail/policy/crd/internal/admit"
	"github.com/dovetail-release/dovetail/policy/crd/internal/sample"
)

// Manifest returns a valid manifest of one version of a CRD that sets every
// field it can, and the paths of the fields that it could not set. It leaves out
// a status that only the status subresource takes. The manifest is nil, and the
// one path is ".", if no valid one is found. The same CRD gives the same manifest.
func Manifest(c crds.CRD, v crds.Version) (manifest map[string]any, unset []string) {
	root := admit.Schema(c, v)
	if status := root.Properties["status"]; status != nil && v.Subresources["status"] != nil && !slices.Contains(root.Required, "status") {
		delete(root.Properties, "status")
	}
	manifest, found := sample.New().Fullest(root).(map[string]any)
	if !found {
		return nil, []string{"."}
	}
	for _, path := range sample.Unset(root, manifest) {
		unset = append(unset, path.String())
	}
	return manifest, unset
}

package workspace

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/dovetail-release/dovetail/charts/crds"
)

// CRDs returns the CRDs that the module at root owns in files, which may be of any commit.
// A commit that lacks the configured crds.dir is older than that setting, or has
// no CRDs yet, so its CRDs are inferred.
func (ws *Workspace) CRDs(files fs.FS, root string) ([]crds.CRD, error) {
	search := crds.Search{Root: root, Ignore: ws.Config.Ignores}
	if dir := ws.Config.CRDs.Dir; dir != "" && root == "." {
		switch _, err := fs.Stat(files, dir); {
		case err == nil:
			search.Dir = dir
		case !errors.Is(err, fs.ErrNotExist):
			return nil, fmt.Errorf("crds.dir: %w", err)
		}
	}
	found, err := crds.Find(files, search)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return found, err
}

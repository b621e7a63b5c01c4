package targets

import "github.com/magefile/mage/mg"

// Crds groups the targets that write CRD files and their schemas.
type Crds mg.Namespace

package registry

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/opencontainers/image-spec/specs-go"
	oci "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
)

// maxLayout bounds the parts of one artifact together.
const maxLayout = 100 << 30

// A Layout is an OCI image layout in a folder. Nothing in it is trusted: only
// regular files inside the folder are read, and each is checked against its digest and size.
type Layout struct {
	dir   string
	index oci.Index
}

// OpenLayout reads the index of the layout in dir.
func OpenLayout(dir string) (*Layout, error) {
	l := &Layout{dir: dir}
	file, _, err := l.open(oci.ImageIndexFile)
	if err != nil {
		return nil, fmt.Errorf("%s holds no OCI layout: %w", dir, err)
	}
	defer file.Close()
	data, err := readAtMost(file, maxManifest)
	if err == nil {
		err = json.Unmarshal(data, &l.index)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", filepath.Join(dir, oci.ImageIndexFile), err)
	}
	return l, nil
}

// Names lists the names of the layout's entries.
func (l *Layout) Names() []string {
	var names []string
	for _, entry := range l.index.Manifests {
		names = append(names, entry.Annotations[oci.AnnotationRefName])
	}
	return names
}

// Named returns the entry of the given name, once all of its parts are checked.
func (l *Layout) Named(ctx context.Context, name string) (*Artifact, error) {
	at := slices.Index(l.Names(), name)
	if at < 0 {
		return nil, fmt.Errorf("%s has no entry %s", l.dir, name)
	}
	return l.checked(ctx, l.index.Manifests[at], nil)
}

// Image returns the one image that a build tool wrote, once all of its parts are
// checked. Entries for several platforms become one multi-platform image.
func (l *Layout) Image(ctx context.Context) (*Artifact, error) {
	var entries []oci.Descriptor
	for _, entry := range l.index.Manifests {
		// A tool lists an image once for each of its tags.
		if !slices.ContainsFunc(entries, func(d oci.Descriptor) bool { return d.Digest == entry.Digest }) {
			entries = append(entries, entry)
		}
	}
	if len(entries) == 1 {
		return l.checked(ctx, entries[0], nil)
	}
	if len(entries) == 0 || slices.ContainsFunc(entries, func(d oci.Descriptor) bool { return d.Platform == nil }) {
		return nil, fmt.Errorf("the layout holds %d images, and must hold one, or one for each platform", len(entries))
	}
	data, err := indexOf(entries)
	if err != nil {
		return nil, err
	}
	made := memory{}
	return l.checked(ctx, made.add(oci.MediaTypeImageIndex, data), made)
}

func indexOf(entries []oci.Descriptor) ([]byte, error) {
	return json.Marshal(oci.Index{Versioned: specs.Versioned{SchemaVersion: 2}, MediaType: oci.MediaTypeImageIndex, Manifests: entries})
}

// checked returns the artifact at root, whose parts are in the folder or in made.
func (l *Layout) checked(ctx context.Context, root oci.Descriptor, made memory) (*Artifact, error) {
	if !isManifest(root) {
		return nil, fmt.Errorf("the entry %s is of the type %q, which is no manifest", root.Digest, root.MediaType)
	}
	root = oci.Descriptor{MediaType: root.MediaType, Digest: root.Digest, Size: root.Size}
	a := &Artifact{root, content.FetcherFunc(func(ctx context.Context, d oci.Descriptor) (io.ReadCloser, error) {
		if _, ok := made[d.Digest.String()]; ok {
			return made.Fetch(ctx, d)
		}
		return l.part(d)
	})}
	blobs, manifests, err := a.graph(ctx)
	if err == nil {
		err = a.checkSubjects(ctx, manifests)
	}
	if err != nil {
		return nil, err
	}
	room := int64(maxLayout)
	for _, blob := range blobs {
		if room -= max(blob.Size, 0); room < 0 {
			return nil, fmt.Errorf("its parts are larger than the limit of %d GiB", maxLayout>>30)
		}
	}
	for _, blob := range blobs {
		if err := a.copyPart(ctx, io.Discard, blob); err != nil {
			return nil, err
		}
	}
	return a, nil
}

// checkSubjects refuses a manifest that a registry would list among the attestations of another image.
func (a *Artifact) checkSubjects(ctx context.Context, manifests []oci.Descriptor) error {
	for _, d := range manifests {
		m, err := a.manifest(ctx, d)
		if err != nil {
			return err
		}
		if m.Subject != nil && !slices.ContainsFunc(manifests, func(own oci.Descriptor) bool { return own.Digest == m.Subject.Digest }) {
			return fmt.Errorf("the manifest %s attaches itself to %.80q, which is no part of it", d.Digest, m.Subject.Digest)
		}
	}
	return nil
}

func partName(d oci.Descriptor) string {
	return filepath.Join(oci.ImageBlobsDir, d.Digest.Algorithm().String(), d.Digest.Encoded())
}

func (l *Layout) part(d oci.Descriptor) (io.ReadCloser, error) {
	if err := d.Digest.Validate(); err != nil {
		return nil, err
	}
	file, size, err := l.open(partName(d))
	if err != nil {
		return nil, err
	}
	if size != d.Size {
		return nil, errors.Join(fmt.Errorf("the file has %d bytes, but its size is given as %d", size, d.Size), file.Close())
	}
	return file, nil
}

func (l *Layout) open(name string) (*os.File, int64, error) {
	root, err := os.OpenRoot(l.dir)
	if err != nil {
		return nil, 0, err
	}
	defer root.Close()
	info, err := root.Lstat(name)
	if err != nil {
		return nil, 0, err
	}
	if !info.Mode().IsRegular() {
		return nil, 0, fmt.Errorf("%s is not a regular file", name)
	}
	file, err := root.Open(name)
	return file, info.Size(), err
}

// copyPart streams a part, and fails if it is not what its digest and size say.
func (a *Artifact) copyPart(ctx context.Context, to io.Writer, d oci.Descriptor) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	part, err := a.parts.Fetch(ctx, d)
	if err != nil {
		return fmt.Errorf("%s: %w", d.Digest, err)
	}
	defer part.Close()
	verified := content.NewVerifyReader(part, d)
	if _, err = io.Copy(to, verified); err == nil {
		err = verified.Verify()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", d.Digest, err)
	}
	return nil
}

// WriteLayout writes the artifacts into dir under their names. The index comes
// last and replaces any earlier one, so a layout is never seen half written.
func WriteLayout(ctx context.Context, dir string, artifacts map[string]*Artifact) error {
	var entries []oci.Descriptor
	for _, name := range slices.Sorted(maps.Keys(artifacts)) {
		a := artifacts[name]
		blobs, manifests, err := a.graph(ctx)
		if err != nil {
			return err
		}
		for _, d := range slices.Concat(blobs, manifests) {
			if err := a.writePart(ctx, filepath.Join(dir, partName(d)), d); err != nil {
				return err
			}
		}
		entry := a.root
		entry.Annotations = map[string]string{oci.AnnotationRefName: name}
		entries = append(entries, entry)
	}
	index, err := indexOf(entries)
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, oci.ImageLayoutFile), []byte(`{"imageLayoutVersion":"`+oci.ImageLayoutVersion+`"}`), 0o644); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, oci.ImageIndexFile), index, 0o644)
}

func (a *Artifact) writePart(ctx context.Context, name string, d oci.Descriptor) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	return errors.Join(a.copyPart(ctx, file, d), file.Close())
}

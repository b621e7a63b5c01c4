package registry

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	oci "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
)

func written(t *testing.T, artifacts map[string]*Artifact) string {
	t.Helper()
	dir := t.TempDir()
	if err := WriteLayout(t.Context(), dir, artifacts); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestADamagedLayoutIsRefused(t *testing.T) {
	t.Parallel()
	chart := widget("archive")
	archive := partName(content.NewDescriptorFromBytes("", []byte("archive")))
	index := func(old, text string) func(string) {
		return func(dir string) {
			name := filepath.Join(dir, "index.json")
			writeFile(t, name, strings.Replace(string(must(os.ReadFile(name))), old, text, 1))
		}
	}
	for want, damage := range map[string]func(dir string){
		"":                         func(string) {},
		"mismatched digest":        func(dir string) { writeFile(t, filepath.Join(dir, archive), "ARCHIVE") },
		"its size is given as 7":   func(dir string) { writeFile(t, filepath.Join(dir, archive), "archive and more") },
		filepath.Base(archive):     func(dir string) { _ = os.Remove(filepath.Join(dir, archive)) },
		"invalid checksum digest":  index(chart.Digest(), "sha256:../../index.json"),
		"larger than the limit of": index(`"size":`, `"size":99999`),
		"which is no manifest":     index(oci.MediaTypeImageManifest, "text/plain"),
		"has no entry":             index("widget:1.0.0", "widget:2.0.0"),
		"is not a regular file": func(dir string) {
			outside := filepath.Join(t.TempDir(), "archive")
			if err := errors.Join(os.Rename(filepath.Join(dir, archive), outside), os.Symlink(outside, filepath.Join(dir, archive))); err != nil {
				t.Fatal(err)
			}
		},
	} {
		dir := written(t, map[string]*Artifact{"widget:1.0.0": chart})
		damage(dir)
		got, err := must(OpenLayout(dir)).Named(t.Context(), "widget:1.0.0")
		if want != "" {
			wantError(t, err, want)
		} else if err != nil || got.Digest() != chart.Digest() {
			t.Errorf("an intact layout: %v", err)
		}
	}
}

func TestALayoutAttachesNothingToAnotherImage(t *testing.T) {
	t.Parallel()
	parts := memory{}
	add := func(m oci.Manifest) oci.Descriptor {
		m.Config = parts.add(oci.MediaTypeImageConfig, []byte("{}"))
		return parts.add(oci.MediaTypeImageManifest, must(json.Marshal(m)))
	}
	image := add(oci.Manifest{})
	attestation := add(oci.Manifest{Subject: &image})
	both := parts.add(oci.MediaTypeImageIndex, must(indexOf([]oci.Descriptor{image, attestation})))
	layout := must(OpenLayout(written(t, map[string]*Artifact{"alone": {attestation, parts}, "both": {both, parts}})))
	must(layout.Named(t.Context(), "both"))
	_, err := layout.Named(t.Context(), "alone")
	wantError(t, err, "attaches itself to")
}

func TestAChartHasOneArchive(t *testing.T) {
	t.Parallel()
	parts := memory{}
	for _, m := range []oci.Manifest{
		{Config: parts.add(oci.MediaTypeImageConfig, nil), Layers: []oci.Descriptor{parts.add(chartLayerType, nil)}},
		{Config: parts.add(chartConfigType, nil), Layers: []oci.Descriptor{parts.add(chartLayerType, nil), parts.add(oldChartLayerType, nil)}},
	} {
		a := &Artifact{parts.add(oci.MediaTypeImageManifest, must(json.Marshal(m))), parts}
		if _, err := a.Archive(t.Context()); !errors.Is(err, ErrNotChart) {
			t.Errorf("got %v", err)
		}
	}
}

func TestEntriesForSeveralPlatformsBecomeOneImage(t *testing.T) {
	t.Parallel()
	amd, arm := widget("amd64"), widget("arm64")
	if one := must(must(OpenLayout(written(t, map[string]*Artifact{"a": amd, "b": amd}))).Image(t.Context())); one.Digest() != amd.Digest() {
		t.Error("two tags of one image are not that image")
	}
	layout := must(OpenLayout(written(t, map[string]*Artifact{"a": amd, "b": arm})))
	_, err := layout.Image(t.Context())
	wantError(t, err, "holds 2 images")

	layout.index.Manifests[0].Platform = &oci.Platform{OS: "linux", Architecture: "amd64"}
	layout.index.Manifests[1].Platform = &oci.Platform{OS: "linux", Architecture: "arm64"}
	client, ref := New(Options{}), must(NewRef(serve(t), "controller", "1.0.0"))
	if err := client.Push(t.Context(), ref, must(layout.Image(t.Context()))); err != nil {
		t.Fatal(err)
	}
	blobs, manifests, err := must(client.Lookup(t.Context(), ref)).graph(t.Context())
	if err != nil || len(blobs) != 3 || len(manifests) != 3 || manifests[1].Digest.String() != arm.Digest() {
		t.Errorf("the registry holds %v and %v: %v", manifests, blobs, err)
	}
}

func TestDependenciesAreFetchedAtTheirExactVersion(t *testing.T) {
	t.Parallel()
	base, home := serve(t), t.TempDir()
	client := New(Options{Getenv: func(key string) string { return map[string]string{"HELM_CONFIG_HOME": home}[key] }})
	if err := client.Push(t.Context(), must(NewRef(base, "widget", "1.0.0+b")), widget("from oci")); err != nil {
		t.Fatal(err)
	}
	classic := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); strings.HasPrefix(r.URL.Path, "/private/") && password != "good-secret" {
			w.WriteHeader(http.StatusUnauthorized)
		} else if strings.HasSuffix(r.URL.Path, "/index.yaml") {
			_, _ = fmt.Fprintf(w, "entries:\n  widget:\n  - {version: 2.0.0, urls: [w.tgz], digest: abc}\n  - {version: v1.0.0, urls: [w.tgz], digest: %x}\n"+
				"  - {version: 1.0.0+b, urls: ['%s/widget:1.0.0+b']}\n", sha256.Sum256([]byte("from http")), base)
		} else {
			_, _ = fmt.Fprint(w, "from http")
		}
	}))
	defer classic.Close()
	writeFile(t, filepath.Join(home, "repositories.yaml"), "repositories:\n- {url: "+classic.URL+"/private/known, username: me, password: good-secret}\n")
	for _, tc := range []struct{ repository, version, want string }{
		{base, "1.0.0+b", "from oci"},
		{base, "1.0.1", "is not in the registry"},
		{classic.URL + "/charts", "1.0.0", "from http"},
		{classic.URL + "/charts", "1.0.0+b", "from oci"},
		{classic.URL + "/charts/", "2.0.0", "but the index gives abc"},
		{classic.URL + "/charts", "3.0.0", "has no version 3.0.0 of widget"},
		{classic.URL + "/private/known/", "1.0.0", "from http"},
		{strings.Replace(classic.URL, "//", "//me:stale-secret@", 1) + "/private/other", "1.0.0", "401 Unauthorized"},
		{"@stable", "1.0.0", "write its URL"},
	} {
		archive, err := client.Dependency(t.Context(), tc.repository, "widget", tc.version)
		if got := fmt.Sprint(string(archive), err); !strings.Contains(got, tc.want) || strings.Contains(got, "-secret") {
			t.Errorf("%s %s: got %s, want %s", tc.repository, tc.version, got, tc.want)
		}
	}
}

package crds_test

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/dovetail-release/dovetail/charts/crds"
)

func defining(plurals ...string) *fstest.MapFile {
	var documents []string
	for _, plural := range plurals {
		documents = append(documents, edited("widgets", plural))
	}
	return &fstest.MapFile{Data: []byte(strings.Join(documents, "---\n"))}
}

func TestFindTakesEachOwnCRDOnceFromItsOriginal(t *testing.T) {
	t.Parallel()
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(defining("wide").Data)
	files := fstest.MapFS{
		"go.mod":                         {},
		"pkg/apis/crds/a.yaml":           defining("as"),
		"pkg/apis/crds/b.yml":            defining("bs"),
		"pkg/apis/crds/wide.yaml":        {Data: wide},
		"config/crd/stale.yaml":          defining("as"),
		"deploy/install.yaml":            defining("as", "bundled"),
		"deploy/broken.yaml":             {Data: []byte("# kind: CustomResourceDefinition\n{{ no YAML")},
		"charts/app/Chart.yaml":          {},
		"charts/app/crds/a.yaml":         {Mode: fs.ModeSymlink, Data: []byte("../../../pkg/apis/crds/a.yaml")},
		"charts/app/crds/own.yaml":       defining("charted"),
		"charts/app/templates/b.yaml":    {Data: append(defining("bs").Data, "a copy is not parsed: ["...)},
		"charts/app/templates/w.yaml":    {Data: []byte(templatedWidgets)},
		"charts/app/charts/redis/r.yaml": defining("foreign"),
		"tools/go.mod":                   {},
		"tools/crds/t.yaml":              defining("nested"),
		"kwok/crds/k.yaml":               defining("ignored"),
	}
	for dir := range strings.FieldsSeq("vendor pkg/testdata pkg/test e2e-tests third_party config/crd/external website docs examples .cache") {
		files[dir+"/crds/f.yaml"] = defining("foreign")
	}
	ignore := func(name string) bool { return name == "kwok" }
	for _, c := range []struct {
		search crds.Search
		want   string
	}{
		{crds.Search{Ignore: ignore}, "as pkg/apis/crds/a.yaml, bs pkg/apis/crds/b.yml, bundled deploy/install.yaml, " +
			"charted charts/app/crds/own.yaml, wide pkg/apis/crds/wide.yaml, widgets charts/app/templates/w.yaml"},
		{crds.Search{Root: "tools"}, "nested tools/crds/t.yaml"},
		{crds.Search{Dir: "examples"}, "foreign examples/crds/f.yaml"},
		{crds.Search{Dir: "charts/app/crds"}, "as charts/app/crds/a.yaml, charted charts/app/crds/own.yaml"},
	} {
		all, err := crds.Find(files, c.search)
		var got []string
		for _, found := range all {
			got = append(got, found.Names.Plural+" "+found.File)
		}
		if diff := cmp.Diff(c.want, strings.Join(got, ", ")); diff != "" || err != nil {
			t.Errorf("%+v: %v\n%s", c.search, err, diff)
		}
	}
}

func TestFindPrefersTheOriginalToStaleCopies(t *testing.T) {
	t.Parallel()
	for want, files := range map[string]fstest.MapFS{
		"config/crd/bases/a.yaml": {
			"bundle/a.crd.yaml": defining("as"), "build/crds/a.yaml": defining("as"), "config/crd/bases/a.yaml": defining("as"),
			"olm/0.1.0/crds/a.yaml": defining("as"), "olm/0.1.0/crds/removed.yaml": defining("removed"),
		},
		"deploy/v1.10/crds.yaml":       {"deploy/v1.9/crds.yaml": defining("as", "removed"), "deploy/v1.10/crds.yaml": defining("as")},
		"install.yaml":                 {"releases/crds-v0.3.1.yaml": defining("as", "removed"), "install.yaml": defining("as")},
		"crds/a-1.0.0.yaml crds/b.yml": {"crds/a-1.0.0.yaml": defining("as"), "crds/b.yml": defining("bs")},
		"chart/files/w.yaml":           {"chart/Chart.yaml": {}, "chart/files/w.yaml": {Data: []byte(templatedWidgets)}},
	} {
		all, err := crds.Find(files, crds.Search{})
		var got []string
		for _, found := range all {
			got = append(got, found.File)
		}
		if strings.Join(got, " ") != want || err != nil {
			t.Errorf("got %v, %v; want %s", got, err, want)
		}
	}
}

func TestFindReadsThePatchesThatAKustomizationLists(t *testing.T) {
	t.Parallel()
	webhook := func(plural string) *fstest.MapFile {
		return &fstest.MapFile{Data: []byte("kind: CustomResourceDefinition\nmetadata:\n  name: " + plural + ".example.com\nspec: {conversion: {strategy: Webhook}}\n")}
	}
	files := fstest.MapFS{
		"config/crd/bases/all.yaml": defining("as", "bs", "cs"),
		"config/crd/patches/a.yaml": webhook("as"),
		"config/crd/patches/b.yaml": webhook("bs"),
		"config/crd/patches/c.yaml": webhook("cs"),
		"config/crd/kustomization.yaml": {Data: []byte(`patchesStrategicMerge: [patches/c.yaml]
patches:
- path: patches/a.yaml
#- path: patches/b.yaml
- target: {kind: CustomResourceDefinition, name: bs.*}
  patch: '[{op: replace, path: /spec/scope, value: Cluster}, {op: add, path: /metadata/labels, value: {}}]'
`)},
	}
	all, err := crds.Find(files, crds.Search{Dir: "config/crd/bases"})
	var got []string
	for _, c := range all {
		got = append(got, fmt.Sprint(c.Conversion.Strategy, " ", len(c.Patches)))
	}
	if diff := cmp.Diff([]string{"Webhook 0", "None 1", "Webhook 0"}, got); diff != "" || err != nil {
		t.Error(diff, err)
	}
	delete(files, "config/crd/patches/a.yaml")
	if _, err := crds.Find(files, crds.Search{}); err == nil || errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing patch gives %v", err)
	}
}

func TestFindTellsAMissingFolderFromAnUnreadableFile(t *testing.T) {
	t.Parallel()
	files := fstest.MapFS{
		"broken/a.yaml":   {Data: []byte(edited("served: true", "served: @"))},
		"dangling/a.yaml": {Mode: fs.ModeSymlink, Data: []byte("gone.yaml")},
	}
	for dir, want := range map[string]string{"broken": "broken/a.yaml:10: ", "dangling": "dangling/a.yaml may hold CRDs", "missing": "missing"} {
		_, err := crds.Find(files, crds.Search{Dir: dir})
		if err == nil || !strings.Contains(err.Error(), want) || errors.Is(err, fs.ErrNotExist) != (dir == "missing") {
			t.Errorf("%s: %v", dir, err)
		}
	}
}

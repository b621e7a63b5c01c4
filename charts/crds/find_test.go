package crds_test

import (
	"errors"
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

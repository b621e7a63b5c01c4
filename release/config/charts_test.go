package config_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/dovetail-release/dovetail/release/config"
)

func TestChartsAreInferredOnlyWhereARegistryIsSet(t *testing.T) {
	t.Parallel()
	files := fstest.MapFS{}
	for dir := range strings.FieldsSeq("charts/a charts/a/charts/sub deploy/b test/charts/c pkg/testdata/d .github/e tools/f") {
		files[dir+"/Chart.yaml"] = &fstest.MapFile{}
	}
	for text, want := range map[string]string{
		"":                       "",
		"registry: oci://r.test": "charts/a deploy/b tools/f",
		"{snapshot: {registry: 'oci://r.test'}, ignore: tools/*}": "charts/a deploy/b",
		"charts: [{dir: test/charts/c}]":                          "test/charts/c",
	} {
		c, err := config.Parse(config.FileName, []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		found, err := c.ReleasedCharts(files)
		var dirs []string
		for _, chart := range found {
			dirs = append(dirs, chart.Dir)
		}
		if got := strings.Join(dirs, " "); err != nil || got != want {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	}
}

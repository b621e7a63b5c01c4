package charts

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/Masterminds/semver/v3"
	"go.yaml.in/yaml/v3"

	"github.com/dovetail-release/dovetail/charts/yamlfile"
)

// Metadata is the content of Chart.yaml. Its JSON is the config of the chart in an OCI registry.
type Metadata struct {
	Name         string            `json:"name,omitempty" yaml:"name,omitempty"`
	Home         string            `json:"home,omitempty" yaml:"home,omitempty"`
	Sources      []string          `json:"sources,omitempty" yaml:"sources,omitempty"`
	Version      string            `json:"version,omitempty" yaml:"version,omitempty"`
	Description  string            `json:"description,omitempty" yaml:"description,omitempty"`
	Keywords     []string          `json:"keywords,omitempty" yaml:"keywords,omitempty"`
	Maintainers  []Maintainer      `json:"maintainers,omitempty" yaml:"maintainers,omitempty"`
	Icon         string            `json:"icon,omitempty" yaml:"icon,omitempty"`
	APIVersion   string            `json:"apiVersion,omitempty" yaml:"apiVersion,omitempty"`
	Condition    string            `json:"condition,omitempty" yaml:"condition,omitempty"`
	Tags         string            `json:"tags,omitempty" yaml:"tags,omitempty"`
	AppVersion   string            `json:"appVersion,omitempty" yaml:"appVersion,omitempty"`
	Deprecated   bool              `json:"deprecated,omitempty" yaml:"deprecated,omitempty"`
	Annotations  map[string]string `json:"annotations,omitempty" yaml:"annotations,omitempty"`
	KubeVersion  string            `json:"kubeVersion,omitempty" yaml:"kubeVersion,omitempty"`
	Dependencies []Dependency      `json:"dependencies,omitempty" yaml:"dependencies,omitempty"`
	Type         string            `json:"type,omitempty" yaml:"type,omitempty"`
}

// A Maintainer is someone who looks after a chart.
type Maintainer struct {
	Name  string `json:"name,omitempty" yaml:"name,omitempty"`
	Email string `json:"email,omitempty" yaml:"email,omitempty"`
	URL   string `json:"url,omitempty" yaml:"url,omitempty"`
}

// A Dependency is a chart that another one holds. Helm hashes its JSON for the lock, so the order of the fields matters.
type Dependency struct {
	Name    string `json:"name" yaml:"name"`
	Version string `json:"version,omitempty" yaml:"version,omitempty"`
	// Repository is a URL: oci://, http://, https:// or file://.
	Repository string   `json:"repository" yaml:"repository"`
	Condition  string   `json:"condition,omitempty" yaml:"condition,omitempty"`
	Tags       []string `json:"tags,omitempty" yaml:"tags,omitempty"`
	Enabled    bool     `json:"enabled,omitempty" yaml:"enabled,omitempty"`
	// ImportValues holds names, and mappings of child and parent.
	ImportValues []any  `json:"import-values,omitempty" yaml:"import-values,omitempty"`
	Alias        string `json:"alias,omitempty" yaml:"alias,omitempty"`
}

// JSON returns the metadata as Helm stores it in a registry.
func (m Metadata) JSON() ([]byte, error) { return json.Marshal(m) }

// readMetadata takes Chart.yaml and the lock out of the files. A chart of apiVersion v1 keeps its requirements files.
func (c *Chart) readMetadata() error {
	m := &c.Metadata
	if _, ok := c.files[chartFile]; !ok {
		return fmt.Errorf("%s is missing: name the chart's own folder, and keep the file out of .helmignore", c.place(chartFile))
	}
	root, err := c.decode(chartFile, m)
	if err != nil {
		return err
	}
	m.APIVersion, c.requirements = cmp.Or(m.APIVersion, "v1"), chartFile
	if _, ok := c.files["requirements.yaml"]; ok {
		c.requirements = "requirements.yaml"
		if _, err := c.decode(c.requirements, m); err != nil {
			return err
		}
	}
	if err := c.readLock(); err != nil {
		return err
	}
	delete(c.files, chartFile)
	if m.APIVersion != "v1" {
		delete(c.files, "requirements.yaml")
	}
	m.sanitize()
	var errs []error
	for _, flaw := range m.flaws() {
		place := c.place(chartFile)
		if node := yamlfile.Find(root, flaw.key); node != nil {
			place += ":" + strconv.Itoa(node.Line)
		}
		errs = append(errs, fmt.Errorf("%s: %s", place, flaw.text))
	}
	return errors.Join(errs...)
}

// decode reads the first document of a file into a struct. As in Helm, the case of its keys does not matter.
func (c *Chart) decode(name string, into any) (*yaml.Node, error) {
	roots, err := yamlfile.Parse(c.place(name), c.files[name])
	if err != nil || len(roots) == 0 {
		return nil, err
	}
	root := yamlfile.Expand(roots[0])
	if root.Kind != yaml.MappingNode {
		return nil, fmt.Errorf("%s:%d: the file must hold keys with values: write it as key: value", c.place(name), root.Line)
	}
	for field := range reflect.TypeOf(into).Elem().Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		for pair := range slices.Chunk(root.Content, 2) {
			if pair[0].Value == key || !strings.EqualFold(pair[0].Value, key) {
				continue
			}
			if name == chartFile {
				c.spelling[key] = pair[0].Value
			}
			pair[0].Value = key
		}
	}
	if err := root.Decode(into); err != nil {
		return nil, yamlfile.Locate(c.place(name), err)
	}
	return root, nil
}

// sanitize does to the text what Helm does when it loads a chart.
func (m *Metadata) sanitize() {
	texts := []*string{&m.Name, &m.Description, &m.Home, &m.Icon, &m.Condition, &m.Tags, &m.AppVersion, &m.KubeVersion}
	lists := [][]string{m.Sources, m.Keywords}
	for i := range m.Maintainers {
		who := &m.Maintainers[i]
		texts = append(texts, &who.Name, &who.Email, &who.URL)
	}
	for i := range m.Dependencies {
		d := &m.Dependencies[i]
		texts, lists = append(texts, &d.Name, &d.Version, &d.Repository, &d.Condition), append(lists, d.Tags)
	}
	for _, list := range lists {
		for i := range list {
			texts = append(texts, &list[i])
		}
	}
	for _, text := range texts {
		*text = strings.Map(printable, *text)
	}
}

func printable(r rune) rune {
	switch {
	case unicode.IsSpace(r):
		return ' '
	case unicode.IsPrint(r):
		return r
	}
	return -1
}

type flaw struct{ key, text string }

var aliasForm = regexp.MustCompile(`^[\w-]*$`)

func (m *Metadata) flaws() []flaw {
	var flaws []flaw
	check := func(ok bool, key, format string, args ...any) {
		if !ok {
			flaws = append(flaws, flaw{key, fmt.Sprintf(format, args...)})
		}
	}
	_, badVersion := semver.NewVersion(m.Version)
	_, badJSON := m.JSON()
	check(m.APIVersion == "v1" || m.APIVersion == "v2", "apiVersion", "unknown apiVersion %q: write v2", m.APIVersion)
	check(m.Name != "" && m.Name != "." && m.Name != ".." && !strings.ContainsAny(m.Name, `/\`), "name", "%q is not a chart's name: write it like name: my-chart", m.Name)
	check(badVersion == nil, "version", "%q is not a chart's version: write it like version: 1.2.3", m.Version)
	check(m.Type == "" || m.Type == "application" || m.Type == "library", "type", "unknown type %q: write application or library", m.Type)
	check(badJSON == nil, "dependencies", "import-values holds a key that is not text: quote it")
	check(len(m.Dependencies) <= maxDependencies, "dependencies", "there are more than the limit of %d dependencies: group them in subcharts", maxDependencies)
	seen := map[string]bool{}
	for _, d := range m.Dependencies {
		name := cmp.Or(d.Alias, d.Name)
		check(aliasForm.MatchString(d.Alias), "dependencies", "%q is not an alias: use letters, digits, - and _", d.Alias)
		check(!seen[name], "dependencies", "two dependencies are called %q: give one an alias", name)
		seen[name] = true
	}
	return flaws
}

func marshal(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(value), encoder.Close())
	return out.Bytes(), err
}

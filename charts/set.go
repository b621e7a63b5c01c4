package charts

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"
	"go.yaml.in/yaml/v3"

	"github.com/dovetail-release/dovetail/charts/yamlfile"
)

// SetVersion gives the chart a version and, unless it is empty, an appVersion.
// If another chart holds this one, its requirement and its lock follow.
func (c *Chart) SetVersion(version, appVersion string) error {
	if _, err := semver.NewVersion(version); err != nil {
		return fmt.Errorf("%q is not a chart's version: write it like 1.2.3, with no leading zero in any number", version)
	}
	old := c.Metadata.Version
	if c.Metadata.Version = version; appVersion != "" {
		c.Metadata.AppVersion = appVersion
	}
	if c.parent == nil || old == version {
		return nil
	}
	return c.parent.follow(c, old)
}

// follow makes the requirements and the lock admit the version that a subchart has now.
func (c *Chart) follow(sub *Chart, old string) (err error) {
	var requirements, entries []yamlfile.Change
	version := sub.Metadata.Version
	for i := range c.Metadata.Dependencies {
		d := &c.Metadata.Dependencies[i]
		if dir, local := c.folderOf(*d); d.Name != sub.Metadata.Name || local && dir != sub.Dir || !local && !allows(d.Version, old) {
			continue
		}
		at := []string{"dependencies", strconv.Itoa(i), "version"}
		if !allows(d.Version, version) {
			d.Version = widen(d.Version, version)
			requirements = append(requirements, yamlfile.Change{Path: at, Value: d.Version})
		}
		if c.lock == nil || i >= len(c.lock.Dependencies) || c.lock.Dependencies[i].Name != d.Name {
			continue
		}
		entry := &c.lock.Dependencies[i]
		// Helm locks the range itself for a chart that has no repository.
		if entry.Version = version; d.Repository == "" {
			entry.Version = d.Version
		}
		entries = append(entries, yamlfile.Change{Path: at, Value: entry.Version})
	}
	if text, kept := c.files[c.requirements]; kept {
		if c.files[c.requirements], err = yamlfile.SetAll(c.place(c.requirements), text, requirements...); err != nil {
			return err
		}
	}
	if len(entries) == 0 {
		return nil
	}
	c.lock.Digest = c.digest()
	entries = append(entries, yamlfile.Change{Path: []string{"digest"}, Value: c.lock.Digest})
	c.lock.text, err = yamlfile.SetAll(c.place(c.lock.name), c.lock.text, entries...)
	return err
}

// widen returns a constraint that admits version, of the same kind as the old one where that is simple.
func widen(constraint, version string) string {
	if operator := constraint[:1]; operator == "^" || operator == "~" {
		return operator + version
	}
	return version
}

// An Image is the container image that a chart runs.
type Image struct {
	// Repository and Tag stay as they are where they are empty.
	Repository, Tag string
	// Digest clears the old one where it is empty, since a digest overrides a tag.
	Digest string
}

// SetImage writes an image into values.yaml, at a dotted key such as "controller.image".
//
// The key holds either a whole reference, or repository and tag, with registry
// and digest where the chart has them. A chart whose values have no digest, and
// whose templates use none, gets it as part of the tag.
func (c *Chart) SetImage(key string, image Image) error {
	changes, err := c.imageChanges(key, image)
	if err != nil {
		return err
	}
	text, err := yamlfile.SetAll(c.place(valuesFile), c.files[valuesFile], changes...)
	if err == nil {
		c.files[valuesFile] = text
	}
	return err
}

// Image returns what values.yaml holds at a key, as [Chart.SetImage] would write it.
func (c *Chart) Image(key string) (Image, error) {
	node, err := c.imageNode(key)
	if err != nil {
		return Image{}, err
	}
	if node.Kind == yaml.ScalarNode {
		return parseImage(text(node)), nil
	}
	image := Image{Repository: strings.TrimPrefix(text(node, "registry")+"/"+text(node, "repository"), "/")}
	image.Tag, image.Digest, _ = strings.Cut(text(node, "tag"), "@")
	if digest := text(node, "digest"); digest != "" {
		image.Digest = digest
	}
	return image, nil
}

func (c *Chart) imageNode(key string) (*yaml.Node, error) {
	values, err := c.Values()
	if err != nil {
		return nil, err
	}
	node := yamlfile.Find(values, strings.Split(key, ".")...)
	if node == nil || node.Kind == yaml.SequenceNode {
		return nil, fmt.Errorf("%s has no image at %s: name the key that holds its repository and tag", c.place(valuesFile), key)
	}
	return node, nil
}

func text(node *yaml.Node, path ...string) string {
	if node = yamlfile.Find(node, path...); node == nil || node.Tag == "!!null" {
		return ""
	}
	return node.Value
}

func parseImage(reference string) (image Image) {
	image.Repository, image.Digest, _ = strings.Cut(reference, "@")
	if at := strings.LastIndexAny(image.Repository, ":/"); at >= 0 && image.Repository[at] == ':' {
		image.Repository, image.Tag = image.Repository[:at], image.Repository[at+1:]
	}
	return image
}

func joined(left, separator, right string) string {
	if right == "" {
		return left
	}
	return left + separator + right
}

func (c *Chart) imageChanges(key string, image Image) ([]yamlfile.Change, error) {
	node, err := c.imageNode(key)
	if err != nil {
		return nil, err
	}
	old, err := c.Image(key)
	if image.Repository == "" {
		image.Repository = old.Repository
	}
	if image.Tag == "" {
		image.Tag = old.Tag
	}
	path := strings.Split(key, ".")
	if node.Tag == "!!str" {
		return []yamlfile.Change{{Path: path, Value: joined(joined(image.Repository, ":", image.Tag), "@", image.Digest)}}, err
	}
	var changes []yamlfile.Change
	set := func(field, value string) {
		if text(node, field) != value {
			changes = append(changes, yamlfile.Change{Path: append(slices.Clip(path), field), Value: value})
		}
	}
	if host, rest, ok := strings.Cut(image.Repository, "/"); image.Repository != old.Repository && ok && text(node, "registry") != "" {
		set("registry", host)
		set("repository", rest)
	} else if image.Repository != old.Repository {
		set("repository", image.Repository)
	}
	if yamlfile.Find(node, "digest") != nil || c.templatesUse(path[len(path)-1]+".digest") {
		set("tag", image.Tag)
		set("digest", image.Digest)
	} else {
		set("tag", joined(image.Tag, "@", image.Digest))
	}
	return changes, err
}

func (c *Chart) templatesUse(words string) bool {
	for name, data := range c.files {
		if strings.HasPrefix(name, "templates/") && strings.Contains(string(data), words) {
			return true
		}
	}
	return false
}

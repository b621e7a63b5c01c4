package charts

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/dovetail-release/dovetail/charts/yamlfile"
)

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
	c.values = nil
	return c.edit(valuesFile, c.scalars(valuesFile, changes...))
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

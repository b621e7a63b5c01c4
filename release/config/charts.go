package config

// A Chart is a Helm chart that is released.
type Chart struct {
	Dir        string `yaml:"dir" is:"path" need:"true" doc:"The folder that holds Chart.yaml."`
	Versioning string `yaml:"versioning" is:"independent|app|stamped" doc:"How the chart gets its version. Default: independent, or stamped where its appVersion disagrees with the base tag."`
	Image      string `yaml:"image" doc:"The key in values.yaml that holds the image's repository, tag and digest, such as controller.image."`
}

// Image says how the container image is built.
type Image struct {
	Name  string `yaml:"name" need:"true" doc:"The image's repository below the registry."`
	Build string `yaml:"build" need:"true" doc:"A hook that writes an OCI layout to $DOVETAIL_OUT."`
}

// Sign says how cosign signs.
type Sign struct {
	Key     string `yaml:"key" doc:"A key file or KMS reference, as cosign's --key takes it."`
	Keyless bool   `yaml:"keyless" doc:"Sign with the identity of the CI job."`
}

// Snapshot holds the settings of snapshots.
type Snapshot struct {
	Registry string `yaml:"registry" is:"registry" doc:"Where snapshots are pushed. It never defaults to the release registry."`
	Version  string `yaml:"version" doc:"The pattern of a snapshot's version. Default: 0-{sha}."`
	Trigger  string `yaml:"trigger" doc:"The comment that asks for a snapshot. Default: /snapshot."`
	Install  string `yaml:"install" doc:"The text that tells how to install a snapshot."`
}

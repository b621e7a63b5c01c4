package config

// Kubernetes states the tested window, and where it is recorded.
type Kubernetes struct {
	Min     string `yaml:"min" is:"minor" doc:"The oldest tested Kubernetes version, such as 1.26."`
	Max     string `yaml:"max" is:"minor" doc:"The newest tested Kubernetes version."`
	Matrix  string `yaml:"matrix" is:"path" doc:"The YAML file of the compatibility matrix."`
	Doc     string `yaml:"doc" is:"path" doc:"The Markdown file that shows the matrix between markers."`
	Columns int    `yaml:"columns" is:"count" doc:"How many of the newest Kubernetes versions the table shows. Default: all, or as many as a shortened table has."`
}

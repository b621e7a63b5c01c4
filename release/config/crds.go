package config

// Upstream names the module that a provider is built on.
type Upstream struct {
	Module  string `yaml:"module" need:"true" doc:"Upstream's module path."`
	Repo    string `yaml:"repo" doc:"Its git URL or path. Default: where Go says that it lives."`
	CRDs    string `yaml:"crds" is:"path" doc:"The folder of its CRDs. Default: inferred."`
	Include List   `yaml:"include" doc:"The names of the CRDs to take. Default: all of them."`
}

// CRDs says where the CRDs live, and how they are made and copied.
type CRDs struct {
	Dir        string            `yaml:"dir" is:"path" doc:"The folder of the CRDs. Default: inferred."`
	Generate   List              `yaml:"generate" doc:"Hooks that regenerate the repository's own CRDs."`
	Mutate     List              `yaml:"mutate" doc:"Hooks that edit fresh copies of upstream's CRDs."`
	Copies     []Copy            `yaml:"copies" doc:"The folders that hold copies of the CRDs. Default: inferred."`
	Successors map[string]string `yaml:"successors" doc:"For a CRD that a new kind replaces, the name of the new CRD."`
}

// A Copy is a folder that mirrors the CRDs.
type Copy struct {
	Dir  string `yaml:"dir" is:"path" need:"true" doc:"The folder."`
	As   string `yaml:"as" is:"file|symlink" doc:"What it holds. Default: what it holds today, else file."`
	Then List   `yaml:"then" doc:"Hooks that edit the fresh copies."`
}

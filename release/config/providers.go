package config

import "strings"

// A Provider is a repository that is built on this one.
type Provider struct {
	Repo    string `yaml:"repo" need:"true" doc:"Its git URL or path."`
	Name    string `yaml:"name" doc:"What output and -provider call it. Default: the last part of repo."`
	Trusted bool   `yaml:"trusted" doc:"Whether rollout may run its hooks and code."`
}

// Label returns the provider's name.
func (p Provider) Label() string {
	if p.Name != "" {
		return p.Name
	}
	repo := strings.TrimRight(strings.TrimSuffix(strings.TrimRight(p.Repo, `/\`), ".git"), `/\`)
	return repo[strings.LastIndexAny(repo, `/\:`)+1:]
}

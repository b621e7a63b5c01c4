package config

// Forge locates the repository on GitHub, or on a forge with the same API.
type Forge struct {
	API  string `yaml:"api" doc:"The URL of the API. Default: GITHUB_API_URL, else derived from the remote."`
	Repo string `yaml:"repo" doc:"The repository, as OWNER/NAME. Default: derived from the remote."`
}

package goapi_test

import (
	"fmt"
	"log"
	"testing/fstest"

	"github.com/dovetail-release/dovetail/policy/goapi"
)

func Example() {
	reader := goapi.NewReader(goapi.Platform{OS: "linux", Arch: "amd64"})
	read := func(source string, earlier *goapi.API) *goapi.API {
		files := fstest.MapFS{"cloud/cloud.go": {Data: []byte(source)}}
		api, err := reader.Read(goapi.Module{
			Path: "example.com/m", Files: files, Dir: ".",
			Locate: func(path string) (goapi.Folder, error) {
				return goapi.Folder{Path: path, Files: files, Dir: "cloud"}, nil
			},
		}, earlier)
		if err != nil {
			log.Fatal(err)
		}
		return api
	}
	old := read("package cloud; type Provider interface{ Create() }", nil)
	next := read("package cloud; type Provider interface{ Create(); Delete() }", old)
	for _, f := range goapi.Compare(old, next, nil).Findings() {
		fmt.Println(f.Verdict, f.Rule, f.Subject)
	}
	// Output: breaking interface-grown cloud.Provider.Delete
}

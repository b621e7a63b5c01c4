package release_test

import (
	"context"
	"fmt"
	"log"

	"github.com/dovetail-release/dovetail/policy"
	"github.com/dovetail-release/dovetail/release"
	"github.com/dovetail-release/dovetail/release/workspace"
)

// This plans the next candidate of the current repository, and changes nothing. Result.Apply would tag it.
func ExamplePlan() {
	ctx := context.Background()
	ws, err := workspace.Open(ctx, workspace.Options{Dir: "."})
	if err != nil {
		log.Print(err)
		return
	}
	defer ws.Close()
	result, err := release.Plan(ctx, ws, release.Options{Request: policy.Request{Pre: "rc"}})
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Println(result.Tag, result.Reason, result.Refusal())
}

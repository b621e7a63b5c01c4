package backport_test

import (
	"context"
	"fmt"
	"log"

	"github.com/dovetail-release/dovetail/release/backport"
	"github.com/dovetail-release/dovetail/release/workspace"
)

// This takes a pull request to every supported line.
func ExamplePlan() {
	ctx := context.Background()
	ws, err := workspace.Open(ctx, workspace.Options{Dir: "."})
	if err != nil {
		log.Fatal(err)
	}
	defer ws.Close()
	result, err := backport.Plan(ctx, ws, backport.Options{Fixes: []string{"pr/317"}, To: []string{"supported"}})
	if err == nil {
		err = result.Apply(ctx, nil)
	}
	if err == nil {
		err = result.Unresolved()
	}
	fmt.Println(err)
}

func ExampleResult_Unresolved() {
	result := backport.Result{Results: []*backport.Line{
		{Destination: backport.Destination{Branch: "release-v1.9"}, Outcome: backport.Picked},
		{Destination: backport.Destination{Branch: "release-v1.8"}, Outcome: backport.Conflict, Open: true},
	}}
	fmt.Println(result.Unresolved())
	// Output: conflict: unresolved on release-v1.8
}

package bump_test

import (
	"context"
	"fmt"
	"log"

	"github.com/dovetail-release/dovetail/release/bump"
	"github.com/dovetail-release/dovetail/release/workspace"
)

// Run in a provider, this takes upstream's newest release and pushes it.
func ExamplePlan() {
	ctx := context.Background()
	ws, err := workspace.Open(ctx, workspace.Options{Dir: "."})
	if err != nil {
		log.Print(err)
		return
	}
	defer ws.Close()
	result, err := bump.Plan(ctx, ws, bump.Options{Push: true})
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Println(result.From, "→", result.To, result.Apply(ctx, nil))
}

func ExampleMove_Change() {
	fmt.Println(bump.Move{File: "go.mod", Name: "toolchain", From: "go1.24.9"}.Change())
	// Output: go1.24.9 → none
}

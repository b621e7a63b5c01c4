package compat_test

import (
	"context"
	"fmt"
	"log"

	"github.com/dovetail-release/dovetail/release/compat"
	"github.com/dovetail-release/dovetail/release/workspace"
)

func ExamplePlan() {
	ctx := context.Background()
	ws, err := workspace.Open(ctx, workspace.Options{Dir: "."})
	if err != nil {
		log.Fatal(err)
	}
	defer ws.Close()
	result, err := compat.Plan(ctx, ws, compat.Options{Check: true})
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Println("tested on", result.Declared, "and able to run on", result.Implied)
	for _, problem := range result.Problems {
		fmt.Println(problem)
	}
}

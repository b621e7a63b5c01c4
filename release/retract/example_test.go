package retract_test

import (
	"context"
	"fmt"
	"log"

	"github.com/dovetail-release/dovetail/release/retract"
	"github.com/dovetail-release/dovetail/release/workspace"
)

func ExamplePlan() {
	ctx := context.Background()
	ws, err := workspace.Open(ctx, workspace.Options{Dir: "."})
	if err != nil {
		log.Fatal(err)
	}
	defer ws.Close()
	result, err := retract.Plan(ctx, ws, retract.Options{Versions: "v1.4.0", Reason: "Deletes nodes that are in use."})
	if err != nil {
		log.Print(err)
		return
	}
	// Nothing is written until result.Apply.
	fmt.Println(result.Tag, "would hold the directive, and go get would pick", result.Latest)
}

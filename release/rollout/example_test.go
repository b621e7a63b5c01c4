package rollout_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/dovetail-release/dovetail/release/rollout"
	"github.com/dovetail-release/dovetail/release/workspace"
)

func ExamplePlan() {
	ctx := context.Background()
	ws, err := workspace.Open(ctx, workspace.Options{Dir: "."})
	if err != nil {
		log.Fatal(err)
	}
	defer ws.Close()
	result, err := rollout.Plan(ctx, ws, rollout.Options{Fixes: []string{"pr/1234"}, To: []string{"supported"}})
	if err == nil {
		err = errors.Join(result.Apply(ctx, nil), result.Unresolved())
	}
	fmt.Println(err)
}

package schemas_test

import (
	"context"
	"fmt"
	"log"

	"github.com/dovetail-release/dovetail/release/schemas"
	"github.com/dovetail-release/dovetail/release/workspace"
)

func ExampleExport() {
	ctx := context.Background()
	ws, err := workspace.Open(ctx, workspace.Options{Dir: "."})
	if err != nil {
		log.Fatal(err)
	}
	result, err := schemas.Export(ctx, ws, schemas.Options{Out: "dist/schemas", Ref: "v1.4.0"})
	ws.Close()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Schemas)
}

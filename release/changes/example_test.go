package changes_test

import (
	"context"
	"fmt"
	"log"

	"github.com/dovetail-release/dovetail/release/changes"
	"github.com/dovetail-release/dovetail/release/workspace"
)

// This prints the version that the changes since the last release call for, and its notes.
func ExampleFind() {
	ctx := context.Background()
	ws, err := workspace.Open(ctx, workspace.Options{Dir: "."})
	if err != nil {
		log.Print(err)
		return
	}
	defer ws.Close()
	report, err := changes.Find(ctx, ws, changes.Options{})
	if err != nil {
		log.Print(err)
		return
	}
	notes, err := changes.Notes(ws, report)
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Printf("# %s\n\n%s", report.Next, notes)
}

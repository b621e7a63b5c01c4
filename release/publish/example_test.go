package publish_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/dovetail-release/dovetail/release/plan"
	"github.com/dovetail-release/dovetail/release/publish"
	"github.com/dovetail-release/dovetail/release/workspace"
)

func ExampleSnapshot() {
	ctx := context.Background()
	dir, _ := os.MkdirTemp("", "example-")
	defer os.RemoveAll(dir)
	_ = os.WriteFile(filepath.Join(dir, "Chart.yaml"), []byte("{apiVersion: v2, name: widget, version: 0.7.0}"), 0o644)
	for _, args := range [][]string{{"init"}, {"add", "."}, {"-c", "user.name=Me", "-c", "user.email=me@example.test", "commit", "--no-gpg-sign", "-m", "start"}} {
		_ = exec.Command("git", append([]string{"-C", dir}, args...)...).Run()
	}

	ws, err := workspace.Open(ctx, workspace.Options{Dir: dir})
	if err != nil {
		log.Print(err)
		return
	}
	defer ws.Close()
	result, err := publish.Snapshot(ctx, ws, publish.SnapshotOptions{Out: filepath.Join(dir, "out")})
	if err != nil {
		log.Print(err)
		return
	}
	_ = result.Apply(ctx, func(step plan.Step) { fmt.Println(step.Status) })
	fmt.Println(result.Charts[0].Name, result.Charts[0].Version == "0-"+ws.Head.Commit)
	// Output:
	// applied
	// widget true
}

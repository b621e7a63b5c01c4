package crdsync_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/dovetail-release/dovetail/release/crdsync"
	"github.com/dovetail-release/dovetail/release/workspace"
)

func ExampleSync() {
	ctx := context.Background()
	dir, _ := os.MkdirTemp("", "example-")
	defer os.RemoveAll(dir)
	_ = os.Mkdir(filepath.Join(dir, "crds"), 0o755)
	_ = os.WriteFile(filepath.Join(dir, "crds/widgets.yaml"), []byte(widgets), 0o644)
	_ = os.WriteFile(filepath.Join(dir, ".dovetail.yaml"), []byte("crds: {copies: [{dir: chart/crds}]}"), 0o644)
	_ = exec.Command("git", "init", dir).Run()
	_ = exec.Command("git", "-C", dir, "add", ".").Run()

	ws, err := workspace.Open(ctx, workspace.Options{Dir: dir})
	if err != nil {
		log.Print(err)
		return
	}
	defer ws.Close()
	result, err := crdsync.Sync(ctx, ws)
	fmt.Println(result.Changes, err)
	// Output: [{chart/crds/widgets.yaml added}] <nil>
}

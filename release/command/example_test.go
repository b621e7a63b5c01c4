package command_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/dovetail-release/dovetail/release/command"
	"github.com/dovetail-release/dovetail/release/workspace"
)

// Without a token the permission cannot be checked, and that denies.
func ExampleRead() {
	ctx := context.Background()
	dir, _ := os.MkdirTemp("", "example-")
	defer os.RemoveAll(dir)
	event := filepath.Join(dir, "event.json")
	_ = exec.Command("git", "init", dir).Run()
	_ = os.WriteFile(event, []byte(`{"action": "created", "issue": {"number": 7, "pull_request": {}},
		"comment": {"user": {"login": "visitor"}, "body": "/snapshot"}}`), 0o644)

	ws, err := workspace.Open(ctx, workspace.Options{Dir: dir, Env: []string{"GITHUB_EVENT_NAME=issue_comment", "GITHUB_EVENT_PATH=" + event}})
	if err != nil {
		log.Print(err)
		return
	}
	defer ws.Close()
	result, err := command.Read(ctx, ws)
	fmt.Printf("%q %s %v\n", result.Commit, result.Problems[0].Rule, err)
	// Output: "" permission <nil>
}

package run_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/dovetail-release/dovetail/release/internal/run"
)

func environment() run.Env {
	return run.Env{"PATH=" + os.Getenv("PATH"), "GITHUB_TOKEN=ghs_abcdef", "KEPT=yes"}
}

func TestArgumentsMeetNoShell(t *testing.T) {
	t.Parallel()
	out, err := run.Cmd{Name: "echo", Args: []string{"$KEPT; `id`"}, Env: environment()}.Output(t.Context())
	if err != nil || string(out) != "$KEPT; `id`\n" {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestAFailedHookGivesItsOutputAndHasNoToken(t *testing.T) {
	t.Parallel()
	err := run.Hook(t.Context(), t.TempDir(), environment(), `echo "token=$GITHUB_TOKEN kept=$KEPT"; echo https://me:pw@example.test >&2; exit 7`)
	failed, _ := errors.AsType[*run.Error](err)
	if !run.Exited(err, 7) || failed.Stderr != "token= kept=yes\nhttps://***@example.test" || strings.Contains(err.Error(), "pw") {
		t.Errorf("got %v", err)
	}
}

func TestCancellingAHookReachesItsChildren(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		for _, err := os.Stat(filepath.Join(dir, "ready")); err != nil && ctx.Err() == nil; _, err = os.Stat(filepath.Join(dir, "ready")) {
			time.Sleep(10 * time.Millisecond)
		}
		cancel()
	}()
	err := run.Hook(ctx, dir, environment(), `sh -c 'trap ": >cleaned; exit" TERM; sleep 600 & : >ready; wait'; :`)
	if _, missing := os.Stat(filepath.Join(dir, "cleaned")); !errors.Is(err, context.Canceled) || missing != nil {
		t.Errorf("got %v, %v", err, missing)
	}
}

func TestErrorsNameTheWayOut(t *testing.T) {
	t.Parallel()
	for want, cmd := range map[string]run.Cmd{
		"no answer within 10ms":   {Name: "sleep", Args: []string{"600"}, Timeout: 10 * time.Millisecond},
		"install no-such-program": {Name: "no-such-program"},
		"bad ***":                 {Name: "sh", Args: []string{"-c", "echo bad $GITHUB_TOKEN >&2; false"}, Env: environment()},
	} {
		if _, err := cmd.Output(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

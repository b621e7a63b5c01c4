package run

import (
	"os"
	"os/exec"
)

// interruptAsGroup kills the shell: Windows has no signal to send, and Ctrl-C reaches the whole console.
func interruptAsGroup(cmd *exec.Cmd) {
	cmd.Cancel = func() error { return cmd.Process.Kill() }
}

// Alive reports whether a process with the given id exists.
func Alive(pid int) bool {
	process, err := os.FindProcess(pid)
	return err == nil && process.Release() == nil
}

//go:build unix

package run

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
)

// interruptAsGroup makes a cancellation reach the children of a shell too.
// Only hooks get a group of their own: outside the terminal's, git could not ask for a password.
func interruptAsGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
}

// Alive reports whether a process with the given id exists.
func Alive(pid int) bool {
	process, err := os.FindProcess(pid)
	return err == nil && !errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}

// Package targets holds Dovetail's Mage targets. A magefile takes them with
//
//	//mage:import
//	_ "github.com/dovetail-release/dovetail/magefiles/targets"
//
// Every target takes -json, and then writes one object to stdout and all else
// to stderr. A target that changes a branch, a tag or a registry prints its plan,
// and applies it after -yes or a yes typed at a terminal.
//
// The exit code is 0 for done, planned or nothing to do, 1 where the target could
// not run, 2 for wrong usage, and 3 where a rule or a conflict said no.
package targets

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/magefile/mage/mg"

	"github.com/dovetail-release/dovetail/magefiles/internal/ui"
	"github.com/dovetail-release/dovetail/release/plan"
	"github.com/dovetail-release/dovetail/release/workspace"
)

// A call is one run of a target.
type call struct {
	// writer is the name of a target that writes, which makes the command line subject to the guard.
	writer     string
	positional []string
	yes, json  *bool
}

// A console is what a target's body works with.
type console struct {
	*ui.Printer
	ws *workspace.Workspace
	// stdout is for what the target produces, and is stderr under -json.
	stdout   io.Writer
	stderr   *ui.Printer
	progress *ui.Progress
	yes      bool
	// answer is what -json prints, a pointer to a struct. It is read after the body returns.
	answer any
	// shown is a refusal whose problems have been printed.
	shown error
}

// run opens the workspace, runs body, and turns its error into an exit code.
func (c call) run(ctx context.Context, body func(context.Context, *console) error) error {
	// Mage handles only Ctrl-C, and a CI job is cancelled with SIGTERM.
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM)
	defer stop()
	env := os.Environ()
	con := &console{stdout: os.Stdout, stderr: ui.NewPrinter(os.Stderr, env), yes: value(c.yes)}
	if value(c.json) {
		con.stdout = os.Stderr
	}
	con.Printer, con.progress = ui.NewPrinter(con.stdout, env), ui.NewProgress(con.stderr)
	err := c.open(ctx, con, body)
	con.progress.Stop()
	if err != nil && ctx.Err() != nil {
		// What failed then only echoes the signal.
		err = errors.New("interrupted: run the same command again to carry on")
	}
	if value(c.json) {
		err = errors.Join(err, ui.WriteJSON(os.Stdout, env, con.answer, err))
	}
	return con.exit(err)
}

func (c call) open(ctx context.Context, con *console, body func(context.Context, *console) error) (err error) {
	if c.writer != "" {
		if err := guard(os.Args[1:], c.writer, c.positional); err != nil {
			return err
		}
	}
	if con.ws, err = workspace.Open(ctx, workspace.Options{Dir: ".", Progress: con.progress.Start}); err != nil {
		return err
	}
	defer con.ws.Close()
	return body(ctx, con)
}

// exit returns the error for Mage, which finds an exit code only on the outermost one.
func (c *console) exit(err error) error {
	_, misused := errors.AsType[*plan.UsageError](err)
	refusal, refused := errors.AsType[*plan.Refusal](err)
	switch {
	case err == nil:
		return nil
	case misused:
		return mg.Fatal(2, c.Clean(err.Error()))
	case refused && c.shown != nil && errors.Is(err, c.shown):
		var rules []string
		for _, problem := range refusal.Problems {
			rules = append(rules, problem.Rule)
		}
		slices.Sort(rules)
		return mg.Fatal(3, "refused: "+strings.Join(slices.Compact(rules), ", "))
	case refused:
		return mg.Fatal(3, c.Clean(err.Error()))
	}
	return mg.Fatal(1, c.Clean(err.Error()))
}

// judge prints problems, and refuses if any is an error.
func (c *console) judge(problems []plan.Problem) error {
	return c.show(&plan.Plan{Problems: problems})
}

func (c *console) show(p *plan.Plan) error {
	c.progress.Stop()
	c.Plan(p)
	c.shown = p.Refusal()
	return c.shown
}

// apply prints a plan, and carries it out once the user agrees.
func (c *console) apply(ctx context.Context, p *plan.Plan) error {
	if err := c.show(p); err != nil || !p.Pending() {
		return err
	}
	switch {
	case c.yes:
	case !ui.IsTerminal(os.Stdin):
		c.Blank()
		c.Printf("Nothing was changed. Add -yes to apply this plan.")
		return nil
	case !c.stderr.Confirm(ctx, os.Stdin, "Apply this plan?"):
		c.Printf("Nothing was changed.")
		return ctx.Err()
	}
	c.Blank()
	announce := func() {
		if at := slices.IndexFunc(p.Steps, func(s plan.Step) bool { return s.Status == plan.Pending }); at >= 0 {
			c.progress.Start(p.Steps[at].Title)
		}
	}
	announce()
	defer c.progress.Stop()
	return p.Apply(ctx, func(step plan.Step) {
		c.Finished(step)
		announce()
	})
}

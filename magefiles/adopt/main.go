// Adopt sets a Go repository up to use Dovetail's targets.
//
//	go run github.com/dovetail-release/dovetail/magefiles/adopt@VERSION [-workflows=NAME,…|all] [DIR]
//
// It writes magefiles/ as a module of its own and infers .dovetail.yaml. It
// overwrites nothing of the user's, and upgrades its own files when run again.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"strings"

	"github.com/dovetail-release/dovetail/magefiles/internal/ui"
	"github.com/dovetail-release/dovetail/release/config"
	"github.com/dovetail-release/dovetail/release/infer"
	"github.com/dovetail-release/dovetail/release/workspace"
)

// An adoption is one run in one repository.
type adoption struct {
	*ui.Printer
	ws *workspace.Workspace
	// root confines every write to the repository.
	root *os.Root
}

func main() {
	names := flag.String("workflows", "", "copy the GitHub workflows of these `names`, or all, to .github/workflows")
	flag.Parse()
	stderr := ui.NewPrinter(os.Stderr, os.Environ())
	chosen, err := chooseWorkflows(*names)
	if err != nil || flag.NArg() > 1 {
		stderr.Printf("Error: %v", cmp.Or(err, errors.New("give flags first, then at most one folder")))
		os.Exit(2)
	}
	if err := adopt(cmp.Or(flag.Arg(0), "."), chosen, ui.NewProgress(stderr)); err != nil {
		stderr.Printf("Error: %v", err)
		os.Exit(1)
	}
}

func adopt(dir string, workflows []string, progress *ui.Progress) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	defer progress.Stop()
	a := &adoption{Printer: ui.NewPrinter(os.Stdout, os.Environ())}
	if a.ws, err = workspace.Open(ctx, workspace.Options{Dir: dir, Progress: progress.Start}); err != nil {
		return err
	}
	defer a.ws.Close()
	if a.root, err = os.OpenRoot(a.ws.Dir()); err != nil {
		return err
	}
	defer a.root.Close()
	// What can refuse comes before the first write.
	var draft *infer.Draft
	if !a.exists(config.FileName) {
		if draft, err = infer.Config(ctx, a.ws); err != nil {
			return err
		}
	}
	own, err := a.usersMagefile()
	if err != nil {
		return err
	}
	if own == "" {
		err = a.writeMagefiles(ctx)
	}
	if err == nil {
		err = errors.Join(a.writeConfig(draft), a.writeWorkflows(workflows))
	}
	if err != nil {
		return err
	}
	progress.Stop()
	a.advise(draft, own)
	return nil
}

func (a *adoption) exists(name string) bool {
	_, err := a.root.Lstat(name)
	return !errors.Is(err, fs.ErrNotExist)
}

func (a *adoption) writeConfig(draft *infer.Draft) error {
	schema, err := config.Schema()
	if err != nil {
		return err
	}
	// JSON has no comments, so the stamp is a key of the schema.
	if err := a.writeOwn(config.SchemaFileName, "{\n  \"$comment\": \"%s\",\n", string(schema[len("{\n"):])); err != nil {
		return err
	}
	if draft == nil {
		a.report("kept", config.FileName)
		return nil
	}
	a.report("wrote", config.FileName)
	return a.root.WriteFile(config.FileName, []byte("# yaml-language-server: $schema="+config.SchemaFileName+"\n# Dovetail's settings. Every key is optional.\n"+draft.Text), 0o644)
}

func (a *adoption) report(verb, name string) {
	a.Printf("%s %s", ui.Good(fmt.Sprintf("%-8s", verb)), name)
}

func (a *adoption) advise(draft *infer.Draft, usersMagefile string) {
	if draft != nil {
		a.list("It found:", draft.Found)
		a.list("It could not tell, so set in "+config.FileName+":", draft.Unknown)
	}
	if offered := a.missingWorkflows(); len(offered) > 0 {
		a.Printf("\nGitHub workflows are ready to copy. Run this again with -workflows=all, or with some of:\n  -workflows=%s", strings.Join(offered, ","))
	}
	if usersMagefile != "" {
		a.Printf("\n%s is yours, so add the targets to its imports, with a prefix after mage:import if names clash:\n", usersMagefile)
		a.Printf("  //mage:import\n  _ %q\n\nand run:\n\n  %s", targetsPackage, strings.Join(a.getCommands(), "\n  "))
	}
	a.Printf("\nNext, commit these files, and in %s see what a release would be. Without -yes it changes nothing:\n\n  %s",
		a.ws.Dir(), ui.Bold(a.mageCommand(usersMagefile != "")+" release"))
}

func (a *adoption) list(title string, items []string) {
	if len(items) > 0 {
		a.Printf("\n%s\n  - %s", title, strings.Join(items, "\n  - "))
	}
}

// mageCommand falls back on the Mage that magefiles/go.mod pins.
func (a *adoption) mageCommand(hasOwn bool) string {
	if hasOwn && a.exists("magefiles/go.mod") {
		// Mage resolves mage:import in the module of the folder that it starts in.
		return "go -C magefiles run github.com/magefile/mage -d .."
	}
	if _, err := exec.LookPath("mage"); err == nil || hasOwn {
		return "mage"
	}
	return "go -C magefiles tool mage -d .."
}

package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"strings"

	"golang.org/x/mod/modfile"
)

const (
	dovetailModule = "github.com/dovetail-release/dovetail"
	targetsPackage = dovetailModule + "/magefiles/targets"
	forwarders     = "magefiles/dovetail.go"
	// modulePath marks magefiles/go.mod as adopt's. Nothing imports it.
	modulePath = "dovetail.invalid/magefiles"
)

var mageTag = regexp.MustCompile(`(?m)^//\s*(go:build|\+build)\s.*\bmage\b`)

// usersMagefile returns a magefile that adopt did not set up, or "". A magefiles folder beside it would hide its targets.
func (a *adoption) usersMagefile() (string, error) {
	if data, _ := a.root.ReadFile("magefiles/go.mod"); modfile.ModulePath(data) == modulePath {
		return "", nil
	}
	inFolder, _ := fs.Glob(a.root.FS(), "magefiles/*.go")
	if len(inFolder) > 0 {
		return inFolder[0], nil
	}
	if a.exists("magefiles/go.mod") {
		return "", errors.New("magefiles/go.mod is yours, but no magefile is beside it\n  fix: remove the folder, or add your magefile first")
	}
	inRoot, _ := fs.Glob(a.root.FS(), "*.go")
	for _, name := range inRoot {
		if source, err := a.root.ReadFile(name); err != nil || mageTag.MatchString(plain(source)) {
			return name, err
		}
	}
	return "", nil
}

// ownVersion returns the version that is running, or "" for a checkout.
func ownVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Path == dovetailModule && info.Main.Sum != "" {
		return info.Main.Version
	}
	return ""
}

// writeMagefiles makes magefiles/ a module of its own, so that the repository's go.mod stays as it is.
func (a *adoption) writeMagefiles(ctx context.Context) error {
	a.ws.Progressf("downloading Dovetail's dependencies")
	before, _ := a.root.ReadFile("magefiles/go.mod")
	if err := a.requireDovetail(before); err != nil {
		return err
	}
	dir, err := a.ws.Go(ctx, "magefiles", "list", "-mod=mod", "-f={{.Dir}}", targetsPackage)
	if err != nil {
		return err
	}
	source, err := forward(os.DirFS(strings.TrimSpace(string(dir))))
	if err != nil {
		return err
	}
	if err := a.writeOwn(forwarders, "// %s\n", source); err != nil {
		return err
	}
	if _, err := a.ws.Go(ctx, "magefiles", "mod", "tidy"); err != nil {
		return err
	}
	after, err := a.root.ReadFile("magefiles/go.mod")
	switch {
	case err != nil:
		return err
	case before == nil:
		a.report("wrote", "magefiles/go.mod")
	case plain(before) != plain(after):
		a.report("upgraded", "magefiles/go.mod")
	}
	return a.shieldFromWorkspace(after)
}

func (a *adoption) requireDovetail(existing []byte) error {
	file, err := modfile.Parse("magefiles/go.mod", existing, nil)
	if err != nil {
		return err
	}
	version := ownVersion()
	err = errors.Join(file.AddModuleStmt(modulePath), file.AddTool("github.com/magefile/mage"), file.DropReplace(dovetailModule, ""))
	if version == "" {
		_, source, _, _ := runtime.Caller(0)
		if !filepath.IsAbs(source) {
			return errors.New("this build of adopt has no version, and does not know its checkout\n  fix: run it as adopt@VERSION, or without -trimpath")
		}
		version = "v0.0.0"
		err = errors.Join(err, file.AddReplace(dovetailModule, "", filepath.ToSlash(filepath.Join(source, "..", "..", "..")), ""))
	}
	if err := errors.Join(err, file.AddRequire(dovetailModule, version), a.root.MkdirAll("magefiles", 0o755)); err != nil {
		return err
	}
	file.Cleanup()
	return a.root.WriteFile("magefiles/go.mod", modfile.Format(file.Syntax), 0o644)
}

// shieldFromWorkspace gives magefiles/ a go.work of its own where the repository has one, which would not list it.
func (a *adoption) shieldFromWorkspace(goMod []byte) error {
	if !a.exists("go.work") && !a.exists("magefiles/go.work") {
		return nil
	}
	file, err := modfile.ParseLax("magefiles/go.mod", goMod, nil)
	if err != nil {
		return err
	}
	return a.writeOwn("magefiles/go.work", "// %s\n", fmt.Sprintf("\ngo %s\n\nuse .\n", file.Go.Version))
}

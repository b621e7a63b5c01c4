package bump

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/version"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/semver"

	"github.com/dovetail-release/dovetail/release/internal/git"
	"github.com/dovetail-release/dovetail/release/internal/gomod"
	"github.com/dovetail-release/dovetail/release/internal/run"
	"github.com/dovetail-release/dovetail/release/plan"
)

// A bench runs the go command in the worktree where a bump is prepared.
type bench struct {
	*draft
	dir string
	env run.Env
	// work is the committed go.work, or nil.
	work *modfile.WorkFile
}

func (d *draft) newBench(ctx context.Context, dir string) (*bench, error) {
	b := &bench{draft: d, dir: dir, env: git.Of(d.ws).Env}
	settings, err := gomod.ReadSettings(ctx, b.env)
	if err != nil {
		return nil, err
	}
	// The user's -mod=vendor would stop the commands that must run before vendor is made.
	flags := slices.DeleteFunc(strings.Fields(settings.GOFLAGS), func(flag string) bool { return strings.HasPrefix(strings.TrimLeft(flag, "-"), "mod=") })
	b.env = b.env.With("GOFLAGS=" + strings.Join(append(flags, "-buildvcs=false"), " "))
	if b.work, err = readWork(d.base); err != nil || b.work == nil {
		return b, err
	}
	for _, use := range b.work.Use {
		if !fs.ValidPath(path.Clean(use.Path)) {
			return nil, plan.Refused(outside("go.work uses " + use.Path))
		}
	}
	for _, replace := range b.work.Replace {
		if replace.Old.Path == d.to.Path && (replace.Old.Version == "" || replace.Old == d.to) {
			return nil, plan.Refused(plan.Refuse("replaced-upstream",
				fmt.Sprintf("go.work replaces %s with %s, so a bump would not change what is built", d.to.Path, replace.New), "remove that replace and commit"))
		}
	}
	return b, nil
}

func readWork(files fs.FS) (*modfile.WorkFile, error) {
	data, err := fs.ReadFile(files, "go.work")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return modfile.ParseWork("go.work", data, nil)
}

// workFile returns the path of go.work, if it uses the module in dir.
func (b *bench) workFile(dir string) string {
	if b.work == nil || !slices.ContainsFunc(b.work.Use, func(use *modfile.Use) bool { return path.Clean(use.Path) == dir }) {
		return ""
	}
	return filepath.Join(b.dir, "go.work")
}

// run runs a go command that may use the network, in a folder of the worktree.
func (b *bench) run(ctx context.Context, dir, workFile string, args ...string) (string, error) {
	cmd := gomod.Command(b.env, filepath.Join(b.dir, dir), workFile, args...)
	cmd.Timeout = b.ws.Config.Timeout
	out, err := cmd.Output(ctx)
	switch {
	case err == nil:
		return strings.TrimSpace(string(out)), nil
	case strings.Contains(err.Error(), "GOTOOLCHAIN="):
		return "", fmt.Errorf("%w\n  fix: install that Go, or let the go command fetch it with GOTOOLCHAIN=auto", err)
	case strings.Contains(err.Error(), b.to.String()+": verifying"), strings.Contains(err.Error(), b.to.String()+": reading"):
		return "", b.unavailable(ctx, b.to, err)
	}
	return "", fmt.Errorf("in %s: %w\n  fix: check that GOPROXY, GOPRIVATE and your git credentials reach the modules named above", path.Join(dir, "go.mod"), err)
}

// move takes every module to the new version. Vendor comes last, as it must mirror all the rest.
func (b *bench) move(ctx context.Context) error {
	for _, m := range b.modules {
		if err := b.rewriteImports(m); err != nil {
			return err
		}
	}
	for _, m := range b.modules {
		b.ws.Progressf("moving %s to %s", m.Path, b.to)
		if err := b.get(ctx, m); err != nil {
			return err
		}
	}
	if b.work != nil {
		if err := b.updateWork(ctx); err != nil {
			return err
		}
	}
	for _, m := range b.modules {
		if err := b.readBack(ctx, m); err != nil {
			return err
		}
	}
	return errors.Join(b.vendor(ctx), b.keepLineEnds())
}

// rewriteImports moves a module's imports and tools to a new major's path.
func (b *bench) rewriteImports(m *gomod.Module) error {
	from := m.Requires(b.to.Path).Path
	if from == b.to.Path {
		return nil
	}
	others := []string{m.Path}
	for _, require := range m.File.Require {
		others = append(others, require.Mod.Path)
	}
	edits, err := gomod.RewriteImports(b.base, m.Dir, from, b.to.Path, others)
	if err != nil {
		return err
	}
	for name, content := range edits {
		if err := os.WriteFile(filepath.Join(b.dir, name), content, 0o644); err != nil {
			return err
		}
	}
	return b.edit(m.Dir, func(file *modfile.File) (err error) {
		for _, tool := range m.File.Tool {
			owns := func(modulePath string) bool { return strings.HasPrefix(tool.Path+"/", modulePath+"/") }
			if owns(from) && !slices.ContainsFunc(others, func(other string) bool { return len(other) > len(from) && owns(other) }) {
				err = errors.Join(err, file.DropTool(tool.Path), file.AddTool(b.to.Path+tool.Path[len(from):]))
			}
		}
		return err
	})
}

func (b *bench) edit(dir string, change func(*modfile.File) error) error {
	m, err := gomod.Read(os.DirFS(b.dir), dir)
	if err != nil {
		return err
	}
	if err := change(m.File); err != nil {
		return err
	}
	m.File.Cleanup()
	return os.WriteFile(filepath.Join(b.dir, dir, "go.mod"), modfile.Format(m.File.Syntax), 0o644)
}

// get moves one module by itself, as those who download it will build it.
func (b *bench) get(ctx context.Context, m *gomod.Module) error {
	if _, err := b.run(ctx, m.Dir, "", "get", "--", b.to.String()); err != nil {
		return err
	}
	if _, err := b.run(ctx, m.Dir, "", "mod", "tidy"); err != nil {
		// The build reports a package that is gone. A workspace's modules may also import each other without a require.
		if !lacksPackage(err) && !b.importsSibling(m, err) {
			return err
		}
		if _, err := b.run(ctx, m.Dir, "", "mod", "tidy", "-e"); err != nil {
			return err
		}
	}
	now, err := gomod.Read(os.DirFS(b.dir), m.Dir)
	if err != nil {
		return err
	}
	want := toolchainFor(m.File.Toolchain, now.File.Go)
	if want == toolchainOf(now.File.Toolchain) {
		return nil
	}
	return b.edit(m.Dir, func(file *modfile.File) error {
		if want == "" {
			file.DropToolchainStmt()
			return nil
		}
		return file.AddToolchainStmt(want)
	})
}

func lacksPackage(err error) bool {
	return strings.Contains(err.Error(), "does not contain package") || strings.Contains(err.Error(), "cannot find module providing package")
}

func (b *bench) importsSibling(m *gomod.Module, failure error) bool {
	return b.workFile(m.Dir) != "" && slices.ContainsFunc(b.work.Use, func(use *modfile.Use) bool {
		other, err := gomod.Read(b.base, path.Clean(use.Path))
		return err == nil && other.Dir != m.Dir && strings.Contains(failure.Error(), "\t"+other.Path)
	})
}

// toolchainFor keeps the user's toolchain line, or its absence, unless the go line has passed it.
func toolchainFor(old *modfile.Toolchain, goLine *modfile.Go) string {
	if name := toolchainOf(old); !version.IsValid(name) || goLine == nil || version.Compare(name, "go"+goLine.Version) > 0 {
		return name
	}
	return ""
}

func toolchainOf(line *modfile.Toolchain) string {
	if line == nil {
		return ""
	}
	return line.Name
}

// updateWork raises go.work's go line as far as its modules need.
func (b *bench) updateWork(ctx context.Context) error {
	name := filepath.Join(b.dir, "go.work")
	if _, err := b.run(ctx, ".", name, "work", "use"); err != nil {
		return err
	}
	now, err := readWork(os.DirFS(b.dir))
	if err != nil {
		return err
	}
	if want := toolchainFor(b.work.Toolchain, now.Go); want != toolchainOf(now.Toolchain) {
		_, err = b.run(ctx, ".", name, "work", "edit", "-toolchain="+cmp.Or(want, "none"))
	}
	return err
}

// readBack checks that the version is what Go now selects, since tidy raises it again for any module that needs more.
func (b *bench) readBack(ctx context.Context, m *gomod.Module) error {
	workFile := b.workFile(m.Dir)
	selected, err := b.run(ctx, m.Dir, workFile, "list", "-mod=readonly", "-m", "-e", "-f", "{{.Version}}", "--", b.to.Path)
	if err != nil || selected == b.To || selected == "" && m != b.modules[0] {
		return err
	}
	name := path.Join(m.Dir, "go.mod")
	if selected == "" {
		return plan.Refused(plan.Refuse("version-not-selected", fmt.Sprintf("go mod tidy removes %s from %s, since no package imports it", b.to.Path, name),
			"import it, or correct upstream.module"))
	}
	graph, err := b.run(ctx, m.Dir, workFile, "mod", "graph")
	if err != nil {
		return err
	}
	detail := fmt.Sprintf("%s would get %s instead of %s", name, selected, b.To)
	for line := range strings.Lines(graph) {
		holder, required, _ := strings.Cut(strings.TrimSpace(line), " ")
		if held, ok := strings.CutPrefix(required, b.to.Path+"@"); ok && holder != m.Path && semver.Compare(held, b.To) > 0 {
			detail += fmt.Sprintf("\n%s requires %s", holder, held)
		}
	}
	return plan.Refused(plan.Refuse("version-not-selected", detail, fmt.Sprintf("take %s or later, or first lower the modules that require it", selected)))
}

func (b *bench) vendor(ctx context.Context) error {
	// Errors are left to the build, which names the lines.
	if manifest, _ := b.base.ReadFile("vendor/modules.txt"); b.work != nil && bytes.HasPrefix(manifest, []byte("## workspace")) {
		if _, err := b.run(ctx, ".", filepath.Join(b.dir, "go.work"), "work", "vendor", "-e"); err != nil {
			return err
		}
	}
	for _, m := range b.modules {
		if manifest, err := b.base.ReadFile(path.Join(m.Dir, "vendor/modules.txt")); err == nil && !bytes.HasPrefix(manifest, []byte("## workspace")) {
			if _, err := b.run(ctx, m.Dir, "", "mod", "vendor", "-e"); err != nil {
				return err
			}
		}
	}
	return nil
}

// keepLineEnds gives CRLF back to the files that were committed with it, which the go command writes with LF.
func (b *bench) keepLineEnds() error {
	names := []string{"go.work"}
	for _, m := range b.modules {
		names = append(names, path.Join(m.Dir, "go.mod"), path.Join(m.Dir, "go.sum"))
	}
	for _, name := range names {
		old, _ := b.base.ReadFile(name)
		now, _ := os.ReadFile(filepath.Join(b.dir, name))
		if bytes.HasSuffix(old, []byte("\r\n")) && len(now) > 0 && !bytes.Contains(now, []byte("\r")) {
			if err := os.WriteFile(filepath.Join(b.dir, name), bytes.ReplaceAll(now, []byte("\n"), []byte("\r\n")), 0o644); err != nil {
				return err
			}
		}
	}
	return nil
}

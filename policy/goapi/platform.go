package goapi

import (
	"bytes"
	"go/build"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// A Platform decides which files count. It never comes from the machine, so that all machines agree.
type Platform struct{ OS, Arch string }

func (p Platform) String() string { return p.OS + "/" + p.Arch }

func linux() Platform { return Platform{"linux", "amd64"} }

// Platforms returns those on which to compare two trees that differ in the given
// files: linux/amd64, and each other common one that builds some of those files,
// but not the same ones as any before it.
func Platforms(changed []string, trees ...fs.FS) ([]Platform, error) {
	known := []Platform{linux(), {"linux", "arm64"}, {"darwin", "arm64"}, {"windows", "amd64"}}
	built := map[Platform][]int{}
	sources := 0
	for _, name := range changed {
		for _, tree := range trees {
			if _, err := fs.Stat(tree, name); err != nil || !isSource(name) {
				continue
			}
			src, err := fs.ReadFile(tree, name)
			if err != nil {
				return nil, err
			}
			sources++
			for _, p := range known {
				if builds, err := p.builds(name, true, func() ([]byte, error) { return src, nil }); err != nil {
					return nil, err
				} else if builds {
					built[p] = append(built[p], sources)
				}
			}
		}
	}
	needed := []Platform{linux()}
	for _, p := range known {
		if len(built[p]) > 0 && !slices.ContainsFunc(needed, func(other Platform) bool { return slices.Equal(built[p], built[other]) }) {
			needed = append(needed, p)
		}
	}
	return needed, nil
}

func isSource(name string) bool { return path.Ext(name) == ".go" && !isTest(name) }

func isTest(name string) bool { return strings.HasSuffix(name, "_test.go") }

// read returns a file's content in buffer's memory, or nil if the platform does not build it.
func (p Platform) read(folder Folder, name string, buffer *bytes.Buffer) ([]byte, error) {
	name = path.Join(folder.Dir, name)
	// The standard library has the same API without cgo, which others may not.
	builds, err := p.builds(name, !folder.Standard, func() ([]byte, error) {
		file, err := folder.Files.Open(name)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		buffer.Reset()
		_, err = buffer.ReadFrom(file)
		return buffer.Bytes(), err
	})
	if err != nil || !builds {
		return nil, err
	}
	return buffer.Bytes(), nil
}

// builds asks for a file's content only where its name does not rule it out.
func (p Platform) builds(name string, cgo bool, content func() ([]byte, error)) (bool, error) {
	context := build.Context{
		GOOS: p.OS, GOARCH: p.Arch, Compiler: "gc", ReleaseTags: build.Default.ReleaseTags, ToolTags: build.Default.ToolTags,
		CgoEnabled: cgo, JoinPath: path.Join,
		OpenFile: func(string) (io.ReadCloser, error) {
			src, err := content()
			return io.NopCloser(bytes.NewReader(src)), err
		},
	}
	return context.MatchFile(path.Dir(name), path.Base(name))
}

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

// Platforms returns those on which to compare two trees that differ in the
// given files: linux/amd64, and each other common one that builds a changed
// file which none before it does.
func Platforms(changed []string, trees ...fs.FS) ([]Platform, error) {
	known := []Platform{linux(), {"linux", "arm64"}, {"darwin", "arm64"}, {"windows", "amd64"}}
	needed := map[Platform]bool{linux(): true}
	for _, name := range changed {
		for _, tree := range trees {
			if _, err := fs.Stat(tree, name); err != nil || !isSource(name) {
				continue
			}
			for _, p := range known {
				src, err := p.read(Folder{Files: tree, Dir: path.Dir(name)}, path.Base(name), new(bytes.Buffer))
				if err != nil {
					return nil, err
				}
				if src != nil {
					needed[p] = true
					break
				}
			}
		}
	}
	return slices.DeleteFunc(known, func(p Platform) bool { return !needed[p] }), nil
}

func isSource(name string) bool { return path.Ext(name) == ".go" && !isTest(name) }

func isTest(name string) bool { return strings.HasSuffix(name, "_test.go") }

// read returns a file's content in buffer's memory, or nil if the platform does not build it.
func (p Platform) read(folder Folder, name string, buffer *bytes.Buffer) ([]byte, error) {
	context := build.Context{
		GOOS: p.OS, GOARCH: p.Arch, Compiler: "gc", ReleaseTags: build.Default.ReleaseTags, ToolTags: build.Default.ToolTags,
		// The standard library has the same API without cgo, which others may not.
		CgoEnabled: !folder.Standard,
		JoinPath:   path.Join,
		OpenFile: func(name string) (io.ReadCloser, error) {
			file, err := folder.Files.Open(name)
			if err != nil {
				return nil, err
			}
			defer file.Close()
			buffer.Reset()
			_, err = buffer.ReadFrom(file)
			return io.NopCloser(bytes.NewReader(buffer.Bytes())), err
		},
	}
	if builds, err := context.MatchFile(folder.Dir, name); err != nil || !builds {
		return nil, err
	}
	return buffer.Bytes(), nil
}

package charts

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"
)

// Pack archives the chart for a registry. Every entry is dated at, normally the
// commit time, so that a retried release produces the same digest.
func (c *Chart) Pack(at time.Time) ([]byte, error) {
	if err := c.complete(); err != nil {
		return nil, err
	}
	var out bytes.Buffer
	var room budget
	// Compression is most of the work, and a chart is small at any level.
	zipper, err := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	if err != nil {
		return nil, err
	}
	archive := tar.NewWriter(zipper)
	err = c.write(c.Metadata.Name, func(name string, data []byte) error {
		if err := room.take(name, int64(len(data))); err != nil {
			return err
		}
		header := tar.Header{Typeflag: tar.TypeReg, Name: name, Mode: 0o644, Size: int64(len(data)), ModTime: time.Unix(at.Unix(), 0)}
		if err := archive.WriteHeader(&header); err != nil {
			return err
		}
		_, err := archive.Write(data)
		return err
	})
	if err := cmp.Or(err, archive.Close(), zipper.Close()); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}

// write hands over the archive's entries in order. Chart.yaml comes first, where some tools look for it.
func (c *Chart) write(dir string, put func(name string, data []byte) error) error {
	metadata, files := c.Metadata, c.Files()
	if metadata.APIVersion == "v1" && c.requirements != chartFile {
		metadata.Dependencies = nil
	}
	text, err := marshal(metadata)
	if err != nil {
		return err
	}
	files[chartFile] = text
	if name := c.packedLock(); name != "" {
		files[name] = c.lock.text
	}
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(name string) bool { return name == chartFile })
	for _, name := range slices.Insert(names, 0, chartFile) {
		if err := put(path.Join(dir, name), files[name]); err != nil {
			return err
		}
	}
	subcharts := c.byFolder()
	for _, name := range slices.Sorted(maps.Keys(subcharts)) {
		if err := subcharts[name].write(path.Join(dir, name), put); err != nil {
			return err
		}
	}
	return nil
}

// byFolder places each subchart in the archive. Two versions of one chart get a folder each, where Helm would mix them.
func (c *Chart) byFolder() map[string]*Chart {
	count := map[string]int{}
	for _, sub := range c.subcharts {
		count[sub.Metadata.Name]++
	}
	folders := map[string]*Chart{}
	for _, sub := range c.subcharts {
		name := sub.Metadata.Name
		if count[name] > 1 {
			name += "-" + sub.Metadata.Version
		}
		folders["charts/"+name] = sub
	}
	return folders
}

// Read reads a chart's archive, whoever packed it. It is safe for one that is not trusted.
func Read(archive []byte) (*Chart, error) { return unpack("archive", archive, &budget{}) }

func unpack(label string, archive []byte, room *budget) (*Chart, error) {
	files, packed, err := untar(archive, room)
	if err != nil {
		return nil, fmt.Errorf("%s is not a chart that Helm would load: %w", label, err)
	}
	c, err := assemble("", label, files, room)
	if err != nil {
		return nil, err
	}
	c.Packed = packed
	return c, nil
}

func untar(archive []byte, room *budget) (files map[string][]byte, packed time.Time, err error) {
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil, packed, err
	}
	// Headers count against no other limit.
	entries := tar.NewReader(io.LimitReader(unzipped, 2*maxChartBytes))
	files = map[string][]byte{}
	for {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return files, packed, nil
		} else if err != nil {
			return nil, packed, err
		}
		if err := room.take(header.Name, max(header.Size, 0)); err != nil {
			return nil, packed, err
		}
		if header.FileInfo().IsDir() || header.Typeflag == tar.TypeXGlobalHeader {
			continue
		}
		_, name, _ := strings.Cut(strings.ReplaceAll(header.Name, `\`, "/"), "/")
		if name = path.Clean(name); name == "." || !fs.ValidPath(name) {
			return nil, packed, fmt.Errorf("%q lies outside the chart's folder", header.Name)
		}
		data, err := io.ReadAll(entries)
		if err != nil {
			return nil, packed, err
		}
		files[name] = bytes.TrimPrefix(data, []byte(bom))
		if name == chartFile {
			packed = header.ModTime
		}
	}
}

// Diff lists the files in which the archives of two charts would differ, sorted.
// Chart.yaml and the lock count by their meaning, since Helm reformats them.
func Diff(a, b *Chart) []string {
	left, right := map[string][]byte{}, map[string][]byte{}
	a.meaning(".", left)
	b.meaning(".", right)
	var names []string
	for name, data := range left {
		if other, ok := right[name]; !ok || !bytes.Equal(data, other) {
			names = append(names, name)
		}
		delete(right, name)
	}
	names = slices.AppendSeq(names, maps.Keys(right))
	slices.Sort(names)
	return names
}

func (c *Chart) meaning(dir string, into map[string][]byte) {
	for name, data := range c.files {
		into[path.Join(dir, name)] = data
	}
	into[path.Join(dir, chartFile)] = []byte(hash(c.Metadata))
	if name := c.packedLock(); name != "" {
		into[path.Join(dir, name)] = []byte(c.lock.Digest + hash(append([]Dependency{}, c.lock.Dependencies...)))
	}
	for name, sub := range c.byFolder() {
		sub.meaning(path.Join(dir, name), into)
	}
}

package charts

import "fmt"

// The sizes are Helm's. The others stop links and nested archives that multiply a small input.
const (
	maxFileBytes  = 5 << 20
	maxChartBytes = 100 << 20
	maxEntries    = 50_000
	maxNesting    = 32
	// These are per chart.
	maxDependencies    = 500
	maxIgnoreRules     = 5_000
	maxValuesDocuments = 100
)

// A budget counts what a chart and its dependencies have used of the limits.
type budget struct {
	bytes            int64
	entries, nesting int
}

func (b *budget) take(name string, size int64) error {
	b.bytes += size
	switch b.entries++; {
	case size > maxFileBytes:
		return fmt.Errorf("%s has %d bytes, and Helm loads no file above %d MiB: split it, or list it in .helmignore", name, size, maxFileBytes>>20)
	case b.bytes >= maxChartBytes:
		return fmt.Errorf("with %s the chart reaches Helm's limit of %d MiB: list what it does not need in .helmignore", name, maxChartBytes>>20)
	case b.entries > maxEntries:
		return fmt.Errorf("with %s the chart passes the limit of %d files and folders: list what it does not need in .helmignore", name, maxEntries)
	}
	return nil
}

func (b *budget) descend(name string) error {
	if b.nesting++; b.nesting > maxNesting {
		return fmt.Errorf("%s lies more than %d charts deep: remove a dependency that leads back to its own chart", name, maxNesting)
	}
	return nil
}

func (b *budget) ascend() { b.nesting-- }

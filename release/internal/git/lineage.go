package git

import (
	"context"
	"fmt"
	"strconv"
	"strings"
)

// BuildsOn returns the first-parent ancestors of c, outside the history of floor,
// that changed the lines which c changes or the ones next to them. Git's merge
// reports a conflict for just those lines.
func (r *Repo) BuildsOn(ctx context.Context, c Commit, floor string) ([]string, error) {
	if len(c.Parents) == 0 {
		return nil, nil
	}
	patch, err := r.Run(ctx, "-c", "core.quotePath=false", "diff-tree", "-p", "--unified=1", "--histogram", "--find-renames", "--no-prefix", "--no-ext-diff", "--no-textconv", c.Parents[0], c.ID)
	if err != nil {
		return nil, err
	}
	ranges := oldRanges(patch)
	if len(ranges) == 0 {
		return nil, nil
	}
	log := []string{"log", "--first-parent", "--no-patch", "--no-show-signature", "--format=%H", c.Parents[0], "^" + floor}
	return r.Lines(ctx, append(log, ranges...)...)
}

// oldRanges returns an -L option of git log for the old side of each hunk.
func oldRanges(patch string) []string {
	var ranges []string
	var file string
	inHeader := false
	for line := range strings.Lines(patch) {
		switch {
		case strings.HasPrefix(line, "diff --git "):
			inHeader = true
		case inHeader && strings.HasPrefix(line, "--- "):
			file = strings.TrimRight(line[len("--- "):], "\t\n")
			if unquoted, err := strconv.Unquote(file); err == nil {
				file = unquoted
			}
		case strings.HasPrefix(line, "@@ -"):
			inHeader = false
			start, count := 0, 1
			// The count is left out where it is 1.
			if _, _ = fmt.Sscanf(line, "@@ -%d,%d", &start, &count); count > 0 {
				ranges = append(ranges, fmt.Sprintf("-L%d,+%d:%s", start, count, file))
			}
		}
	}
	return ranges
}

package targets

import (
	"strings"
	"testing"
)

func TestOnlyItsOwnArgumentsMayFollowAWriter(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		line, target string
		positional   []string
		allowed      bool
	}{
		{"release -yes -level=minor", "release", nil, true},
		{"-t 5m lint Release -yes", "release", nil, true},
		{"backport abc -to=1.0 -yes", "backport", []string{"abc"}, true},
		{"ship", "release", nil, true},
		{"release -yes v9.0.0", "release", nil, false},
		{"release -yes release", "release", nil, false},
		{"dovetail:release -yes publish", "release", nil, false},
		{"alias -yes v9.0.0", "release", nil, false},
		{"backport abc def -to=1.0", "backport", []string{"abc"}, false},
		{"backport -to=1.0 -yes", "backport", []string{"-to=1.0"}, false},
	} {
		if err := guard(strings.Fields(c.line), c.target, c.positional); (err == nil) != c.allowed {
			t.Errorf("mage %s: %v", c.line, err)
		}
	}
}

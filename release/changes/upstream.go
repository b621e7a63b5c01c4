package changes

import (
	"context"
	"fmt"

	"github.com/dovetail-release/dovetail/policy"
)

const upstreamRule = "upstream-moved"

// upstream reports the upstream version that a provider took. Its version
// follows its own evidence, so even a new upstream major is only for review.
func (c *comparison) upstream(context.Context) ([]policy.Finding, error) {
	name := c.ws.Config.Upstream.Module
	if name == "" || c.old.module == nil || c.new.module == nil {
		return nil, nil
	}
	before, after := c.old.module.Requires(name).Version, c.new.module.Requires(name).Version
	if before == after || before == "" || after == "" {
		return nil, nil
	}
	f := policy.Finding{
		Source: policy.GoMod, Rule: upstreamRule, Verdict: policy.Review, Subject: name,
		Detail: fmt.Sprintf("upstream moves from %s to %s", before, after), Before: before, After: after,
	}
	old, oldErr := policy.ParseVersion(before)
	if v, err := policy.ParseVersion(after); err == nil && oldErr == nil && v.Line() == old.Line() {
		f.Verdict = policy.Fix
	}
	return []policy.Finding{f}, nil
}

package targets

import (
	"context"
	"errors"

	"github.com/dovetail-release/dovetail/policy"
	"github.com/dovetail-release/dovetail/release"
)

// Release chooses the next version from the evidence, checks it, tags it and publishes it.
// It commits chart versions first, and pushes the branch and the tag together.
// Run it again to finish a release that was interrupted.
func Release(ctx context.Context,
	version *string, // release exactly this version, such as v1.4.0
	level *string, // raise the version by this much: patch, minor or major
	pre *string, // tag a candidate: -pre=rc gives vX.Y.Z-rc.N
	reason *string, // why the version may stay below the evidence; the tag and the notes record it
	module *string, // release the nested module in this folder
	line *string, // release this line's branch, such as 1.9, without switching to it
	ref *string, // tag this earlier commit of the branch, such as a tested candidate
	pr *bool, // open a pull request with the release commit, and tag after it is merged
	yes *bool, // apply the plan without asking
	json *bool, // write the result as JSON
) error {
	return call{writer: "release", yes: yes, json: json}.run(ctx, func(ctx context.Context, c *console) error {
		o := release.Options{Module: value(module), Ref: value(ref), PullRequest: value(pr), Attended: !c.yes}
		o.Pre, o.Reason = value(pre), value(reason)
		var versionErr, levelErr, lineErr error
		o.Version, versionErr = parsed("version", version, parseVersion)
		o.Level, levelErr = parsed("level", level, policy.ParseLevel)
		o.Line, lineErr = lineFlag(line)
		if err := errors.Join(versionErr, levelErr, lineErr); err != nil {
			return err
		}
		result, err := release.Plan(ctx, c.ws, o)
		if err != nil {
			return err
		}
		c.answer = result
		if result.Released {
			c.Printf("%s.", result.Reason)
		} else {
			c.Report(&result.Report)
		}
		err = c.apply(ctx, &result.Plan)
		if result.PullRequest != "" {
			c.Printf("%s", result.PullRequest)
		}
		return err
	})
}

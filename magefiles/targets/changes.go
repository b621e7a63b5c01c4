package targets

import (
	"context"
	"errors"

	"github.com/dovetail-release/dovetail/magefiles/internal/ui"
	"github.com/dovetail-release/dovetail/policy"
	"github.com/dovetail-release/dovetail/release/changes"
	"github.com/dovetail-release/dovetail/release/plan"
	"github.com/dovetail-release/dovetail/release/workspace"
)

// Changes lists what changed since the last release, and the version that it calls for.
// It reads git objects only, so it can compare any two refs without a checkout.
func Changes(ctx context.Context,
	from *string, // compare from this tag, branch or commit; default: the last release
	to *string, // compare to this tag, branch or commit; default: HEAD
	line *string, // look at this line's branch, such as 1.9
	sources *string, // only this evidence: go-api, crd, chart, go-mod, kubernetes, commit
	module *string, // look at the nested module in this folder
	providers *bool, // name the lines of each provider that a finding touches
	check *bool, // gate a pull request: exit 3 on a break that is neither declared nor waived
	json *bool, // write the result as JSON
) error {
	return call{json: json}.run(ctx, func(ctx context.Context, c *console) error {
		o := changes.Options{From: value(from), To: value(to), Module: value(module), Providers: value(providers)}
		onLine, lineErr := lineFlag(line)
		var sourcesErr error
		o.Sources, sourcesErr = parsed("sources", sources, parseSources)
		if err := errors.Join(lineErr, sourcesErr); err != nil {
			return err
		}
		ws, err := c.look(ctx, o.From, onLine)
		if err != nil {
			return err
		}
		var answer struct {
			*changes.Report
			Problems []plan.Problem `json:"problems"`
		}
		if value(check) {
			answer.Report, answer.Problems, err = checkPullRequest(ctx, ws, o)
		} else {
			answer.Report, err = changes.Find(ctx, ws, o)
		}
		if err != nil {
			return err
		}
		c.answer = &answer
		c.Report(answer.Report)
		if err := c.annotate(answer.Report, answer.Problems...); err != nil {
			return err
		}
		if !value(check) {
			answer.Problems = answer.Objections()
			c.Problems(answer.Problems)
			return nil
		}
		return c.judge(answer.Problems)
	})
}

// Notes writes release notes in Markdown.
// Action required comes first, then breaking changes with before and after, waived ones, features and fixes.
func Notes(ctx context.Context,
	from *string, // start after this tag, branch or commit; default: the release before -to
	to *string, // end at this tag, branch or commit; default: HEAD
	module *string, // write the notes of the nested module in this folder
	json *bool, // write the result as JSON
) error {
	return call{json: json}.run(ctx, func(ctx context.Context, c *console) error {
		ws, err := c.look(ctx, value(from), nil)
		if err != nil {
			return err
		}
		o := changes.Options{From: value(from), To: value(to), Module: value(module)}
		report, err := changes.Find(ctx, ws, o)
		if err == nil && o.From == "" && o.To == "" && report.Range.From == report.Range.To {
			// HEAD is a release, so its notes are the ones that are wanted.
			o.To = report.Base.Name
			report, err = changes.Find(ctx, ws, o)
		}
		if err != nil {
			return err
		}
		notes, err := changes.Notes(ws, report)
		if err != nil {
			return err
		}
		c.answer = &struct {
			From  string `json:"from"`
			To    string `json:"to"`
			Notes string `json:"notes"`
		}{report.From, report.To, notes}
		if !value(json) {
			c.Indented(0, ui.Plain(notes))
		}
		return nil
	})
}

// look returns the view for a target that only reads. Where the base is left to
// Dovetail it asks the remote, so that the answer is the one that release would give.
func (c *console) look(ctx context.Context, from string, line *policy.Line) (*workspace.Workspace, error) {
	if _, noRemote := c.ws.Remote(ctx); noRemote == nil && from == "" && c.ws.NeedHistory() == nil {
		if err := c.ws.Sync(ctx); err != nil {
			c.stderr.Printf("%s: using the tags that this clone has, since the remote did not answer\n%v", ui.Notable("warning"), err)
		}
	}
	return c.ws.Current(line)
}

func parseSources(text string) ([]policy.Source, error) {
	var sources []policy.Source
	for _, name := range list(text) {
		source, err := policy.ParseSource(name)
		if err != nil {
			return nil, err
		}
		sources = append(sources, source)
	}
	return sources, nil
}

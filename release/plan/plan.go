// Package plan holds what a target is about to do.
//
// A verb first observes the world and returns a [Plan]: the problems that it
// found and the steps that are left. Nothing is written until [Plan.Apply], and
// not then if any problem is an error. Every step can run twice, so planning
// and applying again resumes an interrupted run.
package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// A Plan is a list of steps, and the problems that stand in their way.
type Plan struct {
	Problems []Problem `json:"problems"`
	Steps    []Step    `json:"steps"`
	// Applied reports that this run carried out the steps.
	Applied bool `json:"applied"`
}

// A Status says how far a step has come.
type Status string

// The states of a step.
const (
	Pending Status = "pending"
	Skipped Status = "skipped" // found done while planning
	Applied Status = "applied"
	Failed  Status = "failed"
)

// A Step is one write.
type Step struct {
	Title   string   `json:"title"`
	Details []string `json:"details,omitempty"`
	Status  Status   `json:"status"`

	run         func(context.Context) error
	independent bool
}

// Do returns a step that is still to be done.
func Do(title string, run func(context.Context) error) Step {
	return Step{Title: title, Status: Pending, run: run}
}

// Done returns a step that the world shows to be done already.
func Done(title string) Step { return Step{Title: title, Status: Skipped} }

// With returns the step with lines that explain it.
func (s Step) With(details ...string) Step {
	s.Details = slices.Concat(s.Details, details)
	return s
}

// Independent returns the step, marked so that its failure does not stop the later ones.
func (s Step) Independent() Step {
	s.independent = true
	return s
}

// Add appends steps.
func (p *Plan) Add(steps ...Step) { p.Steps = append(p.Steps, steps...) }

// Report appends problems.
func (p *Plan) Report(problems ...Problem) { p.Problems = append(p.Problems, problems...) }

// Pending reports whether any step is left to do.
func (p *Plan) Pending() bool {
	return slices.ContainsFunc(p.Steps, func(s Step) bool { return s.Status == Pending })
}

// Refusal returns the problems that are errors as a [*Refusal], or nil if there are none.
func (p *Plan) Refusal() error {
	errs := slices.DeleteFunc(slices.Clone(p.Problems), func(p Problem) bool { return p.Severity != Error })
	if len(errs) == 0 {
		return nil
	}
	return &Refusal{Problems: errs}
}

// Apply runs the pending steps in order, unless the plan is refused. It calls
// finished, if not nil, after each of them, and stops at the first failure.
func (p *Plan) Apply(ctx context.Context, finished func(Step)) error {
	if err := p.Refusal(); err != nil || !p.Pending() {
		return err
	}
	var failures []error
	for i := range p.Steps {
		step := &p.Steps[i]
		if step.Status != Pending {
			continue
		}
		if err := ctx.Err(); err != nil {
			return errors.Join(append(failures, err)...)
		}
		err := step.run(ctx)
		step.Status = Applied
		if err != nil {
			step.Status = Failed
			failures = append(failures, fmt.Errorf("%s: %w", step.Title, err))
		}
		if finished != nil {
			finished(*step)
		}
		if err != nil && !step.independent {
			break
		}
	}
	p.Applied = len(failures) == 0
	return errors.Join(failures...)
}

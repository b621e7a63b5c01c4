package plan_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/dovetail-release/dovetail/release/plan"
)

func TestApply(t *testing.T) {
	t.Parallel()
	broken := errors.New("broken")
	works := plan.Do("works", func(context.Context) error { return nil })
	fails := plan.Do("fails", func(context.Context) error { return broken })
	for want, p := range map[string]plan.Plan{
		"[skipped applied] true":         {Steps: []plan.Step{plan.Done("done"), works}, Problems: []plan.Problem{plan.Warn("a", "", "")}},
		"[pending] false":                {Steps: []plan.Step{works}, Problems: []plan.Problem{plan.Refuse("a", "", "")}},
		"[applied failed pending] false": {Steps: []plan.Step{works, fails, works}},
		"[failed applied] false":         {Steps: []plan.Step{fails.Independent(), works}},
	} {
		err := p.Apply(t.Context(), nil)
		var states []plan.Status
		for _, step := range p.Steps {
			states = append(states, step.Status)
		}
		_, refused := errors.AsType[*plan.Refusal](err)
		if got := fmt.Sprint(states, p.Applied); got != want || p.Applied == (refused || errors.Is(err, broken)) {
			t.Errorf("got %s and %v, want %s", got, err, want)
		}
	}
}

func TestACancelledRunStartsNoFurtherStep(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	step := plan.Do("cancel", func(context.Context) error { cancel(); return nil })
	p := plan.Plan{Steps: []plan.Step{step, step}}
	if err := p.Apply(ctx, nil); !errors.Is(err, context.Canceled) || p.Steps[1].Status != plan.Pending {
		t.Errorf("got %v, with steps %v", err, p.Steps)
	}
}

func ExamplePlan_Apply() {
	var p plan.Plan
	p.Add(plan.Done("push the tag"), plan.Do("push the chart", func(context.Context) error { return nil }))
	err := p.Apply(context.Background(), func(step plan.Step) { fmt.Println(step.Status, step.Title) })
	fmt.Println(err, p.Pending())
	// Output:
	// applied push the chart
	// <nil> false
}

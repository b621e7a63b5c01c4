package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/dovetail-release/dovetail/release/plan"
)

// A State says how far a row has come.
type State string

// The states of a row.
const (
	Done    State = "done"
	Ready   State = "ready"   // this plan moves it
	Waiting State = "waiting" // for another row, or for a person to merge or release
	Blocked State = "blocked"
)

// A Row is one line of one repository.
type Row struct {
	Repository string `json:"repository"`
	// Line is a release line, or the name of main.
	Line        string `json:"line"`
	State       State  `json:"state"`
	Detail      string `json:"detail"`
	PullRequest string `json:"pullRequest,omitempty"`
	// Left lists what a bump of an untrusted provider leaves to its maintainers.
	Left     []string       `json:"left,omitempty"`
	Problems []plan.Problem `json:"problems"`

	// observe looks at the remotes and sets the state. It returns the next move where the row is ready.
	observe func(context.Context) (*plan.Plan, error)
}

// mostMoves is a bump, the end of an unfinished release, and a new release.
const mostMoves = 3

func (row *Row) set(state State, format string, args ...any) {
	row.State, row.Detail = state, fmt.Sprintf(format, args...)
}

func (row *Row) name() string { return row.Repository + " " + row.Line }

func (row *Row) block(err error) {
	refusal, refused := errors.AsType[*plan.Refusal](err)
	if !refused {
		detail, fix, _ := strings.Cut(err.Error(), "\n  fix: ")
		refusal = &plan.Refusal{Problems: []plan.Problem{plan.Refuse("rollout", detail, cmp.Or(fix, "remove the cause, and run the same command again"))}}
	}
	for _, problem := range refusal.Problems {
		problem.Ref = row.name()
		row.Problems = append(row.Problems, problem)
	}
	first, _, _ := strings.Cut(refusal.Problems[0].Detail, "\n")
	row.set(Blocked, "%s", first)
}

// look returns the row's next move, or nil where it has none to make.
func (row *Row) look(ctx context.Context) *plan.Plan {
	row.Problems = nil
	move, err := row.observe(ctx)
	if err == nil && move != nil {
		err = move.Refusal()
	}
	if err != nil {
		row.block(err)
		return nil
	}
	return move
}

// add lists a row, with a step if it can move now, or once the earlier steps have run.
func (r *rollout) add(ctx context.Context, row *Row, title string, later func() bool) {
	r.Rows = append(r.Rows, row)
	move := row.look(ctx)
	if move == nil && (row.State != Waiting || !later()) {
		return
	}
	step := plan.Do(row.name()+": "+title, func(ctx context.Context) error { return row.advance(ctx, move) }).Independent()
	if move != nil {
		for _, s := range move.Steps {
			if s.Status == plan.Pending {
				step = step.With(s.Title)
			}
		}
		for _, warning := range move.Problems {
			warning.Ref = row.name()
			r.Report(warning)
		}
	}
	r.Add(step)
}

// advance makes moves until the row is done, waits or is blocked.
func (row *Row) advance(ctx context.Context, move *plan.Plan) error {
	if move == nil {
		move = row.look(ctx)
	}
	for moves := 0; move != nil; moves++ {
		err, tried := move.Apply(ctx, nil), row.Detail
		if moves == mostMoves {
			err = errors.New("it makes no progress: " + tried)
		}
		// Where another runner made the same move first, the row has moved on all the same.
		if move = row.look(ctx); err != nil && (row.State == Blocked || row.Detail == tried) {
			row.Problems = nil
			row.block(err)
			return err
		}
	}
	if row.State == Blocked {
		return plan.Refused(row.Problems...)
	}
	return nil
}

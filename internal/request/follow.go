package request

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"certwait/internal/certs"
	"certwait/internal/job"
	"certwait/internal/marks"
	"certwait/internal/phrase"
	"certwait/internal/runner"
	"certwait/internal/stacks"
)

// CloudFormation's reads can lag an update that it has accepted, but not by this much.
const updateShows = 5 * time.Minute

// follow sees the resuming update to its end. It needs no lease: it only reports, and the update itself may pass the lease on.
type follow struct {
	watching
	Attempt marks.Attempt `json:"attempt"`
	Began   time.Time     `json:"began"`
}

func updateHistory(ctx context.Context, t *runner.Turn, root stacks.Stack, attempt marks.Attempt) (stacks.History, error) {
	return t.Stacks.History(ctx, root.ID, attempt.Began.Add(-time.Minute), func(e stacks.Event) bool { return e.Token == attempt.Token })
}

func (p *follow) Step(ctx context.Context, t *runner.Turn) (runner.Result, error) {
	root, err := t.Stacks.Root(ctx, t.Event.StackID)
	if err != nil || root.Status.Gone() {
		return runner.Finished(), err
	} else if root.Status.Busy() {
		return runner.Wait("the update of stack %s to end", root.Name), nil
	}
	// Someone else may have deployed since, so the update's own events count before the stack's state.
	history, err := updateHistory(ctx, t, root, p.Attempt)
	if err != nil {
		return runner.Result{}, err
	}
	ending := endOf(history, root.ID)
	parameter, _ := root.Parameter(p.Spec.Resume.Parameter)
	switch {
	case ending == "UPDATE_COMPLETE", ending == "" && parameter.Value == p.ARN && root.Status.AtRest():
		return p.conclude(ctx, t, marks.Resumed, nil)
	case ending == "" && t.Now().Sub(p.Began) < updateShows:
		return runner.Wait("the update of stack %s to show", root.Name), nil
	}
	return p.conclude(ctx, t, marks.RolledBack,
		job.Faultf("The update that was to give stack %s its certificate ended %s.%s", root.Name, cmp.Or(ending, root.Status), firstFailure(history)).
			Fixf("Mend that first."))
}

// endOf returns the status that an update left the stack in, or "".
func endOf(update stacks.History, stackID string) stacks.Status {
	for _, event := range update {
		if event.PhysicalID == stackID && !event.Status.Busy() {
			return event.Status
		}
	}
	return ""
}

func firstFailure(update stacks.History) string {
	for _, event := range slices.Backward(update) {
		if event.Status.Failed() && !strings.Contains(event.Reason, "cancelled") {
			return " " + event.LogicalID + " failed: " + phrase.Sentence(phrase.Cut(event.Reason, 500))
		}
	}
	return ""
}

func (p *follow) conclude(ctx context.Context, t *runner.Turn, state marks.AttemptState, fault *job.Fault) (runner.Result, error) {
	if err := p.settle(ctx, t, state); err != nil && !errors.Is(err, certs.ErrNotFound) {
		return runner.Result{}, err
	}
	if fault != nil {
		return p.resumeFailed(t, fault), nil
	}
	p.Notify(t, job.StackResumed, "")
	return runner.Finished(), nil
}

// settle records the attempt's end, unless a later attempt has taken its place.
func (p *follow) settle(ctx context.Context, t *runner.Turn, state marks.AttemptState) error {
	tags, err := t.Certs.Tags(ctx, p.ARN)
	if err != nil || marks.Read(tags).Resume.Token != p.Attempt.Token {
		return err
	}
	attempt := p.Attempt
	attempt.State = state
	return p.record(ctx, t, attempt)
}

func (p *follow) Concede(t *runner.Turn, fault *job.Fault) runner.Result {
	return p.resumeFailed(t, fault)
}

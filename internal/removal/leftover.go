package removal

import (
	"context"
	"slices"
	"time"

	"certwait/internal/certs"
	"certwait/internal/job"
	"certwait/internal/marks"
	"certwait/internal/runner"
)

type verdict int

const (
	wanted verdict = iota
	leftover
	undecided
)

// standing is what a certificate's tags tell the sweep of an event.
type standing int

const (
	// Another resource's, already on its way out, or long in its stack's hands.
	settledElsewhere standing = iota
	// A reply handed it over before the event came, though perhaps just after CloudFormation had cancelled.
	delivered
	// An earlier event asked for it, and CloudFormation moved on before any reply handed it over.
	abandoned
	// Likewise, unless the two events' times, which are close, are in the wrong order.
	probablyAbandoned
	// A later event asked for it, or an earlier one that this event overtook.
	later
)

// No stack operation lasts this long.
const longestOperation = 48 * time.Hour

func standingOf(m marks.Marks, e job.Event) standing {
	handedOver := !m.Delivered.IsZero() && !m.Delivered.After(e.Received)
	switch age := e.Sent.Sub(m.Requested); {
	case !m.BelongTo(e) || !m.Retiring.IsZero() || (handedOver && age > longestOperation):
		return settledElsewhere
	case handedOver:
		return delivered
	case age > job.SentAccuracy:
		return abandoned
	case age >= 0:
		return probablyAbandoned
	}
	return later
}

func (p *sweep) judge(ctx context.Context, t *runner.Turn, c certs.Marked) (verdict, error) {
	id, standing := c.Marks.PhysicalID(c.ARN), standingOf(c.Marks, t.Event)
	switch {
	case standing == settledElsewhere || slices.Contains(p.Keep, id) || slices.Contains(p.Keep, c.ARN):
		return wanted, nil
	case p.Lineage != "":
		return leftoverIf(id == p.Lineage), nil
	case id == t.Event.PhysicalID:
		return wanted, nil
	case standing == abandoned:
		return leftover, nil
	}
	// The tags cannot tell, so the stack has to: it names every ID that it ever took.
	resource, err := t.Stacks.Resource(ctx, t.Event)
	switch {
	case err != nil || resource.PhysicalID == id:
		return wanted, err
	case resource.Status.Busy() && !resource.Removed():
		return undecided, nil
	}
	history, err := t.Stacks.ResourceHistory(ctx, t.Event, c.Marks.Requested.Add(-time.Hour))
	// A Delete with an unknown ID shows by itself that a Create was cancelled. Elsewhere it takes the history to.
	cancelled := standing == probablyAbandoned || (standing == later && t.Event.Operation == job.Delete) || history.FailedSince(c.Marks.Requested)
	return leftoverIf(cancelled && !history.Names(id)), err
}

func leftoverIf(condition bool) verdict {
	if condition {
		return leftover
	}
	return wanted
}

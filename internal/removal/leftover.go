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

// standing is what a certificate's tags tell a sweep.
type standing int

const (
	// Another resource's, or already on its way out.
	unrelated standing = iota
	// An earlier event asked for it, and CloudFormation moved on before any reply handed it over.
	neverDelivered
	// A reply handed it over, though perhaps just after CloudFormation had cancelled.
	delivered
	// Its event seems to be later than the sweep's.
	later
)

// No stack operation lasts this long, so the stack has taken an older certificate that was delivered.
const longestOperation = 48 * time.Hour

func standingOf(m marks.Marks, e job.Event) standing {
	switch {
	case !m.BelongTo(e) || !m.Retiring.IsZero():
		return unrelated
	case m.Requested.After(e.Sent):
		return later
	case m.Delivered.IsZero() || m.Delivered.After(e.Received):
		return neverDelivered
	}
	return delivered
}

func (p *sweep) judge(ctx context.Context, t *runner.Turn, c certs.Marked) (verdict, error) {
	id, standing := c.Marks.PhysicalID(c.ARN), standingOf(c.Marks, t.Event)
	switch {
	case standing == unrelated || slices.Contains(p.Keep, id) || slices.Contains(p.Keep, c.ARN):
		return wanted, nil
	case p.Lineage != "":
		return leftoverIf(id == p.Lineage), nil
	case id == t.Event.PhysicalID:
		return wanted, nil
	case standing == neverDelivered:
		return leftover, nil
	case standing == delivered && t.Event.Sent.Sub(c.Marks.Requested) < longestOperation:
		return ignoredByStack(ctx, t, id, c.Marks.Requested)
	case standing == later && p.Overtaken:
		return unclaimed(ctx, t, id)
	}
	return wanted, nil
}

func leftoverIf(condition bool) verdict {
	if condition {
		return leftover
	}
	return wanted
}

// ignoredByStack tells a reply that came too late from a retained certificate. It takes proof: the operation failed, and no event names the ID.
func ignoredByStack(ctx context.Context, t *runner.Turn, id string, requested time.Time) (verdict, error) {
	history, err := t.Stacks.ResourceHistory(ctx, t.Event, requested.Add(-time.Hour))
	return leftoverIf(history.FailedAt(requested.Add(time.Second)) && !history.Names(id)), err
}

// unclaimed tells the certificate of an overtaken Create from that of a new deployment, which the stack is waiting for or has taken.
func unclaimed(ctx context.Context, t *runner.Turn, id string) (verdict, error) {
	resource, err := t.Stacks.Resource(ctx, t.Event)
	switch {
	case err != nil || resource.PhysicalID == id:
		return wanted, err
	case resource.Status.Busy() && !resource.Removed():
		return undecided, nil
	}
	history, err := t.Stacks.ResourceHistory(ctx, t.Event, t.Event.Sent)
	return leftoverIf(!history.Names(id)), err
}

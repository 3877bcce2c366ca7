package request

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"certwait/internal/certs"
	"certwait/internal/job"
	"certwait/internal/marks"
	"certwait/internal/runner"
)

// ACM forgets an idempotency token after this (API reference, RequestCertificate).
const tokenLifetime = time.Hour

// requestAgain moves the lineage on to a new certificate. It searches first, and
// deletes the predecessor only once the successor is listed, so the lineage can be found at every moment.
type requestAgain struct {
	watch
	// AdoptOnly is set when the certificate is missing rather than dead, so that none is to be requested.
	AdoptOnly bool          `json:"adoptOnly,omitempty"`
	Asked     time.Time     `json:"asked,omitzero"`
	Lost      certs.Absence `json:"lost,omitzero"`
}

func (p *requestAgain) Step(ctx context.Context, t *runner.Turn) (runner.Result, error) {
	members, err := t.Certs.Lineage(ctx, t.Event, p.First, p.Spec.MainName())
	if err != nil {
		return runner.Result{}, err
	}
	if slices.ContainsFunc(members, func(m certs.Marked) bool { return p.ousted(t, m.Marks) }) {
		return runner.Finished(), nil
	}
	if len(members) == 0 {
		if p.Lost.Lasts(t.Now(), t.StaleRead()) {
			t.Log.Info("the watch ends, since its certificate is gone")
			return runner.Finished(), nil
		}
		return runner.Wait("ACM to confirm that the certificate is gone").AtMost(4 * soon), nil
	}
	p.Lost = certs.Absence{}
	newest := members[len(members)-1]
	switch {
	case newest.ARN != p.ARN:
		return p.adopt(ctx, t, members)
	case p.AdoptOnly:
		return runner.Next(&p.watch).Saved(), nil
	case p.Asked.IsZero() || t.Now().Sub(p.Asked) > tokenLifetime:
		m := newest.Marks
		m.Lineage, m.Lease, m.Watch = p.First, p.Lease, t.JobName()
		if _, err := t.Certs.Request(ctx, p.Spec, m, job.Digest(p.ARN)); err != nil {
			return runner.Result{}, err
		}
		p.Asked = t.Now()
	}
	return runner.Wait("ACM to list the new certificate").AtMost(max(soon, t.Now().Sub(p.Asked)/2)), nil
}

func (p *requestAgain) adopt(ctx context.Context, t *runner.Turn, members []certs.Marked) (runner.Result, error) {
	newest := members[len(members)-1]
	err := p.takeOver(ctx, t, newest)
	for _, predecessor := range members[:len(members)-1] {
		if err == nil && (predecessor.Status.Dead() || predecessor.ARN == p.ARN && p.Last.Status.Dead()) {
			err = t.Certs.Delete(ctx, predecessor.ARN)
		}
	}
	if errors.Is(err, certs.ErrNotFound) {
		return runner.Wait("ACM's list to settle").AtMost(soon), nil
	} else if err != nil {
		return runner.Result{}, err
	}
	why := "ACM ended the previous request as " + string(p.Last.Status) + ". The validation records stay the same."
	next := &watch{watching: p.watching, Holdup: p.Holdup.next(p.Last.Status), Requested: t.Now(), Relocated: p.Relocated}
	next.Follow(newest.ARN)
	next.Seen = true
	next.Notify(t, job.RequestedAgain, why)
	return runner.Next(next).Saved(), nil
}

// takeOver brings a successor that an earlier watch requested under this one's lease and tags.
func (p *requestAgain) takeOver(ctx context.Context, t *runner.Turn, successor certs.Marked) error {
	if successor.Marks.Lease == p.Lease {
		return nil
	}
	tags := marks.Marks{Lease: p.Lease, Watch: t.JobName(), Updated: t.Event.Sent}.Tags()
	maps.Copy(tags, p.Spec.Tags)
	return t.Certs.Tag(ctx, successor.ARN, tags)
}

// Package request holds the phases of Custom::CertificateRequest:
//
//	check → (review →) order → records → reply → watch ⇄ request-again
//	                                             watch → signal → resume → follow
package request

import (
	"context"
	"errors"
	"time"

	"certwait/internal/certificate"
	"certwait/internal/certs"
	"certwait/internal/job"
	"certwait/internal/marks"
	"certwait/internal/props"
	"certwait/internal/runner"
	"certwait/internal/validation"
)

// Phases names this package's phases.
var Phases = runner.Phases{
	"check": (*check)(nil), "review": (*review)(nil), "order": (*order)(nil), "records": (*records)(nil),
	"watch": (*watch)(nil), "request-again": (*requestAgain)(nil), "signal": (*signal)(nil),
	"resume": (*resume)(nil), "follow": (*follow)(nil),
}

// Start returns the first phase of a Create, or of an Update from old.
func Start(_ job.Event, spec props.Spec, old *props.Spec) runner.Phase {
	return &check{opening{Tracked: certificate.Track(spec, old)}}
}

// opening is the state of the phases before the reply.
type opening struct {
	certificate.Tracked
	// First is the ARN of the lineage's first certificate.
	First string `json:"first,omitempty"`
	// InUse is the certificate that Resume.Value names.
	InUse      string   `json:"inUse,omitempty"`
	InUseNames []string `json:"inUseNames,omitempty"`
	Warnings   []string `json:"warnings,omitempty"`
}

// review decides whether an Update keeps the lineage or replaces it.
type review struct{ opening }

func (p *review) Step(ctx context.Context, t *runner.Turn) (runner.Result, error) {
	p.First = marks.FirstARN(t.Event.PhysicalID)
	if !props.IsCertificateARN(p.First) {
		return p.replace(), nil
	}
	p.Seen = true
	live, err := p.newest(ctx, t)
	switch {
	case errors.Is(err, certs.ErrNotFound):
		if p.UnlessStale(t, err) == nil {
			return runner.Wait("ACM to confirm that the certificate is gone"), nil
		}
		p.Previous.Lost = true
	case err != nil:
		return runner.Result{}, err
	case live.Status.Dead() && !curable(live, p.Spec):
		p.Previous.Lost = true
	case live.Status == certs.Pending && (len(live.Names) == 0 || (live.Method != p.Spec.Method && t.Now().Sub(live.Created) < time.Minute)):
		return runner.Wait("ACM to describe the certificate that was just requested again"), nil
	case certificate.Matches(live, p.Spec):
		p.ARN, p.Absence = live.ARN, certs.Absence{}
		return runner.Next(&records{opening: p.opening, RestoreUntil: t.Now().Add(certificate.RestorePatience)}), nil
	}
	return p.replace(), nil
}

func (p *review) newest(ctx context.Context, t *runner.Turn) (certs.Certificate, error) {
	// The lineage has the old main name, unless this is the rollback of an Update that changed it.
	for _, name := range []string{p.Spec.MainName(), p.Previous.Scope.MainName} {
		members, err := t.Certs.Lineage(ctx, t.Event, p.First, name)
		if err != nil {
			return certs.Certificate{}, err
		} else if len(members) > 0 {
			return t.Certs.Describe(ctx, members[len(members)-1].ARN)
		}
	}
	return certs.Certificate{}, certs.ErrNotFound
}

func (p *review) replace() runner.Result {
	p.Follow("")
	p.Previous.OnlyValueChanged = false
	return runner.Next(&order{p.opening})
}

// curable reports whether the watch can request a dead certificate again, with the same records.
func curable(live certs.Certificate, spec props.Spec) bool {
	return (live.Status == certs.TimedOut || live.RefusedByCAA()) && (live.HasAllRecords || spec.Method != props.ByDNS)
}

// order requests the first certificate of a lineage.
type order struct{ opening }

func (p *order) Step(ctx context.Context, t *runner.Turn) (runner.Result, error) {
	names := p.Spec.DNSNames()
	if err := p.Worker(t).Locate(ctx, names); err != nil {
		return runner.Result{}, err
	}
	if err := p.DNS.Unplaced(names, func(place validation.Place) bool { return place.Outside }); err != nil {
		return runner.Result{}, err
	}
	if err := p.Request(ctx, t, marks.Marks{Lease: 1, Watch: t.JobName()}); err != nil {
		return runner.Result{}, err
	}
	p.First = p.ARN
	return runner.Next(&records{opening: p.opening}), nil
}

// records answers once the validation records are known, and written where certwait can.
type records struct {
	opening
	// RestoreUntil is set for a certificate that was there before, where Route 53 must not fail a rollback.
	RestoreUntil time.Time `json:"restoreUntil,omitzero"`
}

func (p *records) Step(ctx context.Context, t *runner.Turn) (runner.Result, error) {
	live, err := p.Look(ctx, t)
	switch {
	case errors.Is(err, certificate.ErrGone) && !p.Made:
		// The watch has moved on to the next certificate meanwhile.
		p.Follow("")
		return runner.Next(&review{p.opening}), nil
	case err != nil:
		return runner.Result{}, p.ExplainGone(err)
	case live.Status.Dead() && !curable(live, p.Spec):
		return runner.Result{}, p.ExplainDead(ctx, t, live)
	}
	if err := p.write(ctx, t); err != nil {
		return runner.Result{}, err
	}
	if live.Status == "" || (p.Spec.Method == props.ByDNS && !live.HasAllRecords && live.Status != certs.Issued) {
		return runner.Wait("ACM to reveal the validation records").Briefly(), nil
	}
	result, err := p.answer(ctx, t, live)
	if errors.Is(err, certs.ErrNotFound) {
		return runner.Wait("ACM to find the certificate again"), nil
	}
	return result, err
}

func (p *records) Overdue(ctx context.Context, t *runner.Turn) *job.Fault {
	return p.ExplainPending(ctx, t)
}

func (p *records) write(ctx context.Context, t *runner.Turn) error {
	if p.Made {
		return p.Worker(t).Write(ctx)
	}
	return p.Worker(t).Restore(ctx, p.ARN, p.Spec.DNSNames(), p.RestoreUntil)
}

func (p *records) answer(ctx context.Context, t *runner.Turn, live certs.Certificate) (runner.Result, error) {
	id := marks.RequestID(p.First)
	result := p.Succeed(id, p.attributes(t.Event, id, live, p.allWarnings(ctx, t)))
	if p.Previous != nil && p.Previous.OnlyValueChanged {
		return result, nil
	}
	lease, err := p.takeLease(ctx, t)
	if err != nil {
		return runner.Result{}, err
	}
	next := &watch{watching: watching{Tracked: p.Tracked, First: p.First, Lease: lease}}
	next.Previous, next.Made = nil, false
	return result.Then(next).Until(t.Now().Add(time.Duration(p.Spec.WatchSeconds) * time.Second)), nil
}

// takeLease comes last, since it ends the watch that holds the lease now.
func (p *records) takeLease(ctx context.Context, t *runner.Turn) (int, error) {
	if p.Made {
		return 1, p.MarkDelivered(ctx, t)
	}
	tags, err := t.Certs.Tags(ctx, p.ARN)
	if err != nil {
		return 0, err
	}
	m := marks.Read(tags)
	switch {
	case m.Watch == t.JobName():
		// Another delivery of this event has taken it, and either's watch may be the one that runs.
		return m.Lease, nil
	case m.Supersede(t.Event):
		return 0, job.Abandoned()
	}
	return m.Lease + 1, p.Retag(ctx, t, tags, marks.Marks{Lease: m.Lease + 1, Watch: t.JobName(), Updated: t.Event.Sent})
}

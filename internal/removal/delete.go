// Package removal holds the phases that delete certificates and their records:
//
//	identify → delete → reply → retire → clean-records → restore-records
//
// and the sweep for what cancelled operations left behind.
package removal

import (
	"context"
	"errors"
	"time"

	"certwait/internal/certs"
	"certwait/internal/job"
	"certwait/internal/marks"
	"certwait/internal/props"
	"certwait/internal/runner"
	"certwait/internal/validation"
)

// Phases names this package's phases.
var Phases = runner.Phases{
	"identify": (*identify)(nil), "delete": (*deletion)(nil), "retire": (*retire)(nil),
	"clean-records": (*cleanRecords)(nil), "restore-records": (*restoreRecords)(nil), "sweep": (*sweep)(nil),
}

// inUsePatience covers a load balancer's lag. CloudFront's and API Gateway's would hold the stack up for an hour.
const inUsePatience = 5 * time.Minute

// Start returns the first phase of a Delete, or nil if there can be nothing to delete.
func Start(e job.Event, spec props.Spec) runner.Phase {
	switch {
	case props.IsCertificateARN(marks.FirstARN(e.PhysicalID)):
		return &identify{Spec: spec}
	case spec.MainName() == "":
		return nil
	}
	return &sweep{Scopes: []Scope{{spec.Region, spec.MainName()}}}
}

// Discard returns the phase that deletes a certificate that its own job has failed to deliver.
func Discard(spec props.Spec, arn string, dns validation.State) runner.Phase {
	d := disposal{ARNs: []string{arn}, Names: spec.Names}
	if spec.Cleanup {
		d.Cleanup = &cleanup{Settings: spec.DNS, DNS: dns, Deleted: d.ARNs}
	}
	return &deletion{disposal: d}
}

// deletion deletes what is free, and retires what stays in use.
type deletion struct {
	disposal
	Stragglers *sweep `json:"stragglers,omitempty"`
}

func (p *deletion) Step(ctx context.Context, t *runner.Turn) (runner.Result, error) {
	if p.Parameter == "" {
		inUse, err := p.deleteFree(ctx, t)
		if err != nil {
			return runner.Result{}, err
		}
		patient := !inUse || (!t.Answered() && t.Now().Sub(t.Event.Received) < inUsePatience)
		if len(p.ARNs) > 0 && patient && !t.Expired() {
			return runner.Wait("the certificate to be free").AtMost(5 * time.Second), nil
		}
	}
	next, deadline := p.afterDeletion(t)
	if len(p.ARNs) > 0 {
		if err := p.markRetiring(ctx, t); err != nil {
			return runner.Result{}, err
		}
		next, deadline = &retire{disposal: p.disposal}, t.Now().Add(longestHold+Retirement)
	}
	if t.Answered() {
		return runner.Next(next).Until(deadline), nil
	}
	result := runner.Succeed("", nil).Then(next).Until(deadline)
	if p.Stragglers != nil {
		return result.Tidy(p.Stragglers), nil
	} else if next == nil {
		return result.Repeatable(), nil
	}
	return result, nil
}

func (p *deletion) markRetiring(ctx context.Context, t *runner.Turn) error {
	for _, arn := range p.ARNs {
		if err := t.Certs.Tag(ctx, arn, marks.Marks{Retiring: t.Now()}.Tags()); err != nil && !errors.Is(err, certs.ErrNotFound) {
			return err
		}
		t.Log.Info("retiring the certificate", "certificateArn", arn)
	}
	return nil
}

// Concede reports what a job in the background could not delete. A Delete that is still waited for fails instead.
func (p *deletion) Concede(t *runner.Turn, fault *job.Fault) runner.Result {
	if !t.Answered() {
		return runner.Fail("", fault)
	}
	return p.retainAll(t, "certwait could not delete it. "+fault.Cause)
}

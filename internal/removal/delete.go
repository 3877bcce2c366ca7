// Package removal holds the phases that delete certificates and their records:
//
//	identify → delete → reply → retire → clean-records → restore-records
//
// and the sweep for what cancelled operations left behind.
package removal

import (
	"context"
	"errors"
	"slices"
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
	return &sweep{Scopes: []Scope{{spec.Region, spec.MainName()}}, Overtaken: true}
}

// Discard returns the phase that deletes a certificate that its own job has failed to deliver.
func Discard(spec props.Spec, arn string, dns validation.State) runner.Phase {
	d := disposal{ARNs: []string{arn}, Names: spec.Names}
	if spec.Cleanup {
		d.Cleanup = &cleanup{Settings: spec.DNS, DNS: dns, Deleted: d.ARNs}
	}
	return &deletion{disposal: d}
}

// identify finds the certificates that the physical ID stands for, if certwait made them for this resource.
type identify struct {
	Spec    props.Spec    `json:"spec"`
	Absence certs.Absence `json:"absence,omitzero"`
}

func (p *identify) Step(ctx context.Context, t *runner.Turn) (runner.Result, error) {
	arns, err := p.own(ctx, t)
	var d *deletion
	if err == nil {
		d, err = p.plan(ctx, t, arns)
	}
	if errors.Is(err, certs.ErrNotFound) {
		if !p.Absence.Lasts(t.Now(), certs.StaleRead) && !t.Expired() {
			return runner.Wait("ACM to confirm that the certificate is gone"), nil
		}
		d, err = p.plan(ctx, t, nil)
	}
	switch {
	case err != nil:
		return runner.Result{}, err
	case d.Cleanup != nil:
		// Only the certificate knows its records.
		return runner.Next(d).Saved(), nil
	}
	return runner.Next(d), nil
}

func isRequest(e job.Event) bool { return marks.FirstARN(e.PhysicalID) != e.PhysicalID }

func (p *identify) own(ctx context.Context, t *runner.Turn) ([]string, error) {
	first := marks.FirstARN(t.Event.PhysicalID)
	if !isRequest(t.Event) {
		tags, err := t.Certs.Tags(ctx, first)
		if err != nil {
			return nil, err
		} else if !marks.Read(tags).BelongTo(t.Event) {
			t.Log.Warn("keeping a certificate that certwait did not make for this resource", "certificateArn", first)
			return nil, nil
		}
		return []string{first}, nil
	}
	members, err := t.Certs.Lineage(ctx, t.Event, first, p.Spec.MainName())
	if err == nil && len(members) == 0 {
		return nil, certs.ErrNotFound
	}
	var arns []string
	for _, member := range members {
		arns = append(arns, member.ARN)
	}
	return arns, err
}

func (p *identify) plan(ctx context.Context, t *runner.Turn, arns []string) (*deletion, error) {
	d := &deletion{disposal: disposal{ARNs: arns, Names: p.Spec.Names}}
	if isRequest(t.Event) && p.Spec.MainName() != "" {
		// The watch may be requesting again at this very moment.
		scope := Scope{certs.RegionOf(marks.FirstARN(t.Event.PhysicalID)), p.Spec.MainName()}
		d.Stragglers = &sweep{Scopes: []Scope{scope}, Lineage: t.Event.PhysicalID, Keep: slices.Clone(arns)}
	}
	if len(arns) == 0 || (!p.Spec.Cleanup && p.Spec.Resume == nil) {
		return d, nil
	}
	newest, err := t.Certs.Describe(ctx, arns[len(arns)-1])
	if err != nil {
		return nil, err
	}
	if p.Spec.Cleanup && len(newest.Records) > 0 {
		d.Names, d.Cleanup = newest.Names, &cleanup{Settings: p.Spec.DNS, Deleted: slices.Clone(arns)}
		d.Cleanup.DNS.Learn(newest.Records)
	}
	if p.Spec.Resume != nil && newest.Status == certs.Issued {
		root, err := t.Stacks.Root(ctx, t.Event.StackID)
		if err != nil {
			return nil, err
		} else if !root.Status.Ending() {
			d.Parameter = p.Spec.Resume.Parameter
		}
	}
	return d, nil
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
		next, deadline = &retire{disposal: p.disposal}, t.Now().Add(longestHold+retirement)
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

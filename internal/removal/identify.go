package removal

import (
	"context"
	"errors"
	"slices"

	"certwait/internal/certs"
	"certwait/internal/job"
	"certwait/internal/marks"
	"certwait/internal/props"
	"certwait/internal/runner"
)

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
		if !p.Absence.Lasts(t.Now(), t.StaleRead()) && !t.Expired() {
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

package certificate

import (
	"context"
	"time"

	"certwait/internal/certs"
	"certwait/internal/job"
	"certwait/internal/phrase"
	"certwait/internal/props"
	"certwait/internal/runner"
)

// A certificate that someone else made is found within seconds, so a wrong ARN need not block the stack for an hour.
const unknownARNPatience = 5 * time.Minute

// StartValidation returns the phase of a Custom::CertificateValidation's Create or Update.
func StartValidation(_ job.Event, spec props.Spec, _ *props.Spec) runner.Phase {
	return &validate{Tracked{Spec: spec, ARN: spec.CertificateARN}}
}

// validate waits for a certificate that is not certwait's, and changes nothing but its records.
type validate struct{ Tracked }

func (p *validate) Step(ctx context.Context, t *runner.Turn) (runner.Result, error) {
	wasPending := p.Last.Status != "" && p.Last.Status != certs.Issued
	live, err := p.Look(ctx, t)
	if len(live.Names) > 0 {
		p.Spec.Names, p.Spec.Authority = live.Names, live.Authority
		// Until it has records, a new certificate can say EMAIL whatever it will be.
		p.Spec.Method = live.Method
		if live.Method == props.ByDNS && len(live.Records) == 0 {
			p.Spec.Method = ""
		}
	}
	switch {
	case err != nil:
		return runner.Result{}, p.ExplainGone(err)
	case !p.Seen && (t.Age() > unknownARNPatience || t.Expired()):
		return runner.Result{}, job.Faultf("ACM has not found %s in %s.", p.ARN, phrase.Duration(t.Age())).
			Fixf("Check CertificateArn: the certificate must exist, and be in this account.")
	case live.Status == certs.Issued:
		return p.succeed(ctx, t, wasPending)
	case live.Status.Dead():
		return runner.Result{}, p.ExplainDead(ctx, t, live)
	}
	return p.pending(ctx, t)
}

func (p *validate) succeed(ctx context.Context, t *runner.Turn, wasPending bool) (runner.Result, error) {
	ctx, cancel := t.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	p.DNS.Recheck()
	err := p.Worker(t).Restore(ctx, p.ARN, p.Spec.Names, t.Now())
	if wasPending {
		p.Notify(t, job.CertificateIssued, "")
	}
	return runner.Succeed(p.ARN, map[string]string{"Arn": p.ARN, "CertificateArn": p.ARN}).Repeatable(), err
}

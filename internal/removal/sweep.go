package removal

import (
	"context"
	"errors"
	"slices"
	"time"

	"certwait/internal/awsconn"
	"certwait/internal/certs"
	"certwait/internal/job"
	"certwait/internal/runner"
)

// A Delete with nothing certain to delete does not wait longer than this for ACM to answer.
const firstLookPatience = time.Minute

// Scope is where a resource's certificates are looked for.
type Scope struct {
	Region   string `json:"region"`
	MainName string `json:"mainName"`
}

// Sweep returns the phase that deletes what earlier, cancelled operations on an updated resource left. It spares physicalID.
func Sweep(physicalID string, scopes ...Scope) runner.Phase {
	scopes = slices.DeleteFunc(slices.Compact(scopes), func(s Scope) bool { return s.MainName == "" })
	return &sweep{Scopes: scopes, Keep: []string{physicalID}}
}

// sweep looks now and again some minutes later, since lists lag and events overtake one another.
type sweep struct {
	Scopes []Scope `json:"scopes"`
	// Keep holds physical IDs and ARNs that are not leftovers.
	Keep []string `json:"keep,omitempty"`
	// Lineage, if set, is a deleted request's physical ID, and the sweep is for its certificates alone.
	Lineage string    `json:"lineage,omitempty"`
	LookAt  time.Time `json:"lookAt,omitzero"`
}

func (p *sweep) Step(ctx context.Context, t *runner.Turn) (runner.Result, error) {
	if left := p.LookAt.Sub(t.Now()); left > 0 {
		return runner.Wait("the next look for leftovers").For(left), nil
	}
	settled, err := p.look(ctx, t)
	if awsconn.Transient(err) && (t.Answered() || (t.Now().Sub(t.Event.Received) < firstLookPatience && !t.Expired())) {
		return runner.Result{}, err
	} else if err != nil {
		// Whatever refuses this, such as a wrong region, refused the Create too.
		t.Log.Warn("cannot look for leftovers", "error", awsconn.Explain(err).Cause)
		settled = true
	}
	switch {
	case p.LookAt.IsZero():
		p.LookAt = t.Now().Add(secondLookAfter)
	case settled:
		return runner.Finished(), nil
	default:
		p.LookAt = t.Now().Add(time.Minute)
	}
	if !t.Answered() {
		return runner.Succeed("", nil).Tidy(p), nil
	}
	return p.Step(ctx, t)
}

// look deletes the leftovers, and reports whether there is no reason to look again.
func (p *sweep) look(ctx context.Context, t *runner.Turn) (bool, error) {
	settled := true
	for _, scope := range p.Scopes {
		found, err := t.Certs.Find(ctx, scope.Region, scope.MainName)
		if err != nil {
			return false, err
		}
		settled = settled && !found.Partial
		for _, candidate := range found.Certificates {
			verdict, err := p.judge(ctx, t, candidate)
			if err == nil && verdict == leftover {
				err = p.remove(ctx, t, candidate)
			}
			if err != nil {
				return false, err
			}
			settled = settled && verdict == wanted
		}
	}
	return settled, nil
}

func (p *sweep) remove(ctx context.Context, t *runner.Turn, c certs.Marked) error {
	switch err := t.Certs.Delete(ctx, c.ARN); {
	case err == nil:
		t.Log.Info("deleted a leftover certificate", "certificateArn", c.ARN)
	case awsconn.Transient(err):
		return err
	case errors.Is(err, certs.ErrInUse):
		reportRetained(t, c.ARN, c.Names, "a cancelled operation requested it, and something has come to use it.")
		p.Keep = append(p.Keep, c.ARN)
	case !errors.Is(err, certs.ErrNotFound):
		reportRetained(t, c.ARN, c.Names, "certwait could not delete it. "+awsconn.Explain(err).Cause)
		p.Keep = append(p.Keep, c.ARN)
	}
	return nil
}

// Concede never fails a Delete over a search.
func (p *sweep) Concede(t *runner.Turn, fault *job.Fault) runner.Result {
	t.Log.Warn("stopped looking for leftovers", "reason", fault.Cause)
	if t.Answered() {
		return runner.Finished()
	}
	return runner.Succeed("", nil).Tidy(p)
}

package request

import (
	"context"
	"errors"
	"fmt"

	"certwait/internal/awsconn"
	"certwait/internal/certs"
	"certwait/internal/job"
	"certwait/internal/marks"
	"certwait/internal/runner"
	"certwait/internal/stacks"
)

// resume sets the stack's parameter to the ARN, once the stack is at rest.
type resume struct {
	watching
	// Stuck is the status that a Resume Failed event has already reported.
	Stuck stacks.Status `json:"stuck,omitempty"`
}

func (p *resume) Step(ctx context.Context, t *runner.Turn) (runner.Result, error) {
	result, err := p.step(ctx, t)
	if !errors.Is(err, certs.ErrNotFound) {
		p.Absence = certs.Absence{}
		return result, err
	} else if p.UnlessStale(t, err) == nil {
		return runner.Wait("ACM to find the certificate").AtMost(soon), nil
	}
	return runner.Finished(), nil
}

func (p *resume) step(ctx context.Context, t *runner.Turn) (runner.Result, error) {
	root, err := t.Stacks.Root(ctx, t.Event.StackID)
	if err != nil || root.Status.Gone() {
		return runner.Finished(), err
	}
	// Read after the stack, so that the lease is at least as new as the status that allows the update.
	tags, err := t.Certs.Tags(ctx, p.ARN)
	m := marks.Read(tags)
	switch {
	case err != nil || p.ousted(t, m):
		return runner.Finished(), err
	case !root.Status.AtRest():
		return p.waitForRest(t, root), nil
	}
	if resource, err := t.Stacks.Resource(ctx, t.Event); err != nil {
		return runner.Result{}, err
	} else if resource.Removed() || (resource.PhysicalID != "" && resource.PhysicalID != marks.RequestID(p.First)) {
		t.Log.Info("not resuming, since the stack no longer has this request")
		return runner.Finished(), nil
	}
	return p.decide(ctx, t, root, m)
}

func (p *resume) waitForRest(t *runner.Turn, root stacks.Stack) runner.Result {
	if root.Status.Failed() && !root.Status.Ending() && p.Stuck != root.Status {
		p.Stuck = root.Status
		p.Notify(t, job.ResumeFailed, fmt.Sprintf(
			"Stack %s is %s and cannot be updated. Finish its rollback or deploy it again; certwait resumes it once it is at rest.", root.Name, root.Status))
	}
	return runner.Wait("stack %s to come to rest", root.Name)
}

// decide is what keeps a resume from looping: the attempt is on the certificate before the update starts.
func (p *resume) decide(ctx context.Context, t *runner.Turn, root stacks.Stack, m marks.Marks) (runner.Result, error) {
	attempt := marks.Attempt{
		State: marks.Started, Revision: job.Digest(p.Spec.Revision)[:16],
		Token: "certwait-" + job.Digest(p.ARN, t.JobName()), Began: t.Now(),
	}
	if earlier := m.Resume; earlier.Revision == attempt.Revision {
		switch earlier.State {
		case marks.RolledBack:
			t.Log.Info("not resuming, since the last try rolled back and Revision is the same")
			return runner.Finished(), nil
		case marks.Started:
			attempt = earlier
			if history, err := updateHistory(ctx, t, root, attempt); err != nil || len(history) > 0 {
				return p.follow(t, attempt), err
			}
		}
	}
	if parameter, _ := root.Parameter(p.Spec.Resume.Parameter); parameter.Value == p.ARN {
		return runner.Finished(), nil
	}
	return p.try(ctx, t, root, attempt)
}

func (p *resume) try(ctx context.Context, t *runner.Turn, root stacks.Stack, attempt marks.Attempt) (runner.Result, error) {
	if live, err := t.Certs.Describe(ctx, p.ARN); err != nil {
		return runner.Result{}, err
	} else if live.Status != certs.Issued {
		return p.Concede(t, job.Faultf("The certificate became %s before the stack could be updated.", live.Status).Fixf("Change Revision to request another.")), nil
	}
	if err := p.record(ctx, t, attempt); err != nil {
		return runner.Result{}, err
	}
	switch err := p.update(ctx, t, root, attempt.Token); {
	case err == nil:
		t.Log.Info("resuming the stack", "parameter", p.Spec.Resume.Parameter, "certificateArn", p.ARN)
		return p.follow(t, attempt).Saved(), nil
	case errors.Is(err, stacks.ErrBusy):
		return runner.Wait("stack %s to come to rest", root.Name), nil
	case awsconn.Transient(err):
		return runner.Result{}, err
	default:
		attempt.State = marks.Refused
		if err := p.record(ctx, t, attempt); err != nil {
			return runner.Result{}, err
		}
		return p.Concede(t, awsconn.Explain(err)), nil
	}
}

func (p *resume) update(ctx context.Context, t *runner.Turn, root stacks.Stack, token string) error {
	// The stack may have changed since the checks at Create, in ways that never reached this resource.
	if fault := unresumable(root, *p.Spec.Resume); fault != nil {
		return fault
	}
	updater, err := t.Stacks.Updater(ctx, p.Spec.Resume.RoleARN, t.Event.StackID)
	if err != nil {
		return err
	}
	return updater.SetParameter(ctx, root, p.Spec.Resume.Parameter, p.ARN, token)
}

func (w *watching) record(ctx context.Context, t *runner.Turn, attempt marks.Attempt) error {
	return t.Certs.Tag(ctx, w.ARN, marks.Marks{Resume: attempt}.Tags())
}

func (p *resume) follow(t *runner.Turn, attempt marks.Attempt) runner.Result {
	return runner.Next(&follow{watching: p.watching, Attempt: attempt, Began: t.Now()}).Until(t.Now().Add(resumePatience))
}

func (p *resume) Concede(t *runner.Turn, fault *job.Fault) runner.Result {
	return p.resumeFailed(t, fault)
}

func (w *watching) resumeFailed(t *runner.Turn, fault *job.Fault) runner.Result {
	w.Notify(t, job.ResumeFailed, fmt.Sprintf("%s To finish the stack, deploy it with %s=%s, or change Revision for certwait to try again.",
		fault.Error(), w.Spec.Resume.Parameter, w.ARN))
	return runner.Finished()
}

func (p *resume) Overdue(context.Context, *runner.Turn) *job.Fault {
	return job.Faultf("The stack has not been at rest in the 30 days since the certificate was issued.")
}

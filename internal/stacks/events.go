package stacks

import (
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"

	"certwait/internal/awsconn"
	"certwait/internal/job"
)

// Event is one line of a stack's history.
type Event struct {
	Time       time.Time
	LogicalID  string
	PhysicalID string
	Status     Status
	Reason     string
	Token      string
}

// History is a stack's events, newest first.
type History []Event

// History returns those events since a time that keep accepts.
func (c Client) History(ctx context.Context, stackID string, since time.Time, keep func(Event) bool) (History, error) {
	var history History
	pages := cloudformation.NewDescribeStackEventsPaginator(c.api(), &cloudformation.DescribeStackEventsInput{StackName: &stackID})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, unlessUnavailable(err)
		}
		for _, e := range page.StackEvents {
			event := Event{
				aws.ToTime(e.Timestamp), aws.ToString(e.LogicalResourceId), aws.ToString(e.PhysicalResourceId),
				Status(e.ResourceStatus), aws.ToString(e.ResourceStatusReason), aws.ToString(e.ClientRequestToken),
			}
			if event.Time.Before(since) {
				return history, nil
			}
			if keep(event) {
				history = append(history, event)
			}
		}
	}
	return history, nil
}

// ResourceHistory returns the events of e's resource since a time.
func (c Client) ResourceHistory(ctx context.Context, e job.Event, since time.Time) (History, error) {
	return c.History(ctx, e.StackID, since, func(event Event) bool { return event.LogicalID == e.LogicalID })
}

// Names reports whether the stack ever knew the resource under physicalID.
func (h History) Names(physicalID string) bool {
	return slices.ContainsFunc(h, func(e Event) bool { return e.PhysicalID == physicalID })
}

// FailedSince reports whether the history reaches back to t, and an operation has failed or been cancelled since.
func (h History) FailedSince(t time.Time) bool {
	return len(h) > 0 && h[len(h)-1].Time.Before(t.Add(job.SentAccuracy)) &&
		slices.ContainsFunc(h, func(e Event) bool { return e.Status.Failed() && e.Time.After(t.Add(-job.SentAccuracy)) })
}

// Abandoned reports whether CloudFormation has stopped waiting for the answer to e. It tells a provider nothing when it cancels.
func (c Client) Abandoned(ctx context.Context, e job.Event) (bool, error) {
	history, err := c.ResourceHistory(ctx, e, e.Sent.Add(job.SentAccuracy))
	if awsconn.Denied(err) {
		return false, nil
	}
	return slices.ContainsFunc(history, func(event Event) bool { return !event.Status.Busy() }), err
}

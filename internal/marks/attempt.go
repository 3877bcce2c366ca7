package marks

import "strings"

// Attempt is the latest try at resuming the stack with a certificate.
type Attempt struct {
	State AttemptState `json:"state"`
	// Revision is a digest of the request's Revision at the time.
	Revision string `json:"revision"`
	// Token is the update's ClientRequestToken, which CloudFormation stamps on its events.
	Token string `json:"token"`
}

// AttemptState is how far an attempt came.
type AttemptState string

// The states of an attempt.
const (
	Started    AttemptState = "started"
	Resumed    AttemptState = "resumed"
	Refused    AttemptState = "refused"
	RolledBack AttemptState = "rolled-back"
)

func (a Attempt) tag() string {
	return strings.TrimSpace(strings.Join([]string{string(a.State), a.Revision, a.Token}, " "))
}

func readAttempt(tag string) Attempt {
	fields := append(strings.Fields(tag), "", "", "")
	return Attempt{AttemptState(fields[0]), fields[1], fields[2]}
}

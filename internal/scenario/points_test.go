package scenario

import (
	"fmt"
	"testing"
	"time"

	"certwait/internal/job"
	"certwait/internal/sim/lambda"
	"certwait/internal/sim/network"
)

// onNewPoints calls visit just before and after each call, unless the same phase of the same job has come to it by the same calls before, as an idle poll has.
func (s *story) onNewPoints(visit func(network.Point)) {
	seen, paths := map[string]bool{}, map[*lambda.Invocation]string{}
	step := ""
	s.editStep = func(input []byte) []byte {
		if j, err := job.Decode(input); err == nil {
			if step = j.Name; j.Phase != nil {
				step += j.Phase.Name
			}
		}
		return input
	}
	s.Network.Hook = func(p network.Point) {
		invocation := lambda.Running(p.Context)
		if paths[invocation] == "" {
			if paths[invocation] = step; invocation.FunctionARN == s.provider.ServiceToken {
				paths[invocation] = fmt.Sprint("event ", len(s.Lambda.Events()))
			}
		}
		paths[invocation] += fmt.Sprint(" ", p.Operation, p.After)
		if path := paths[invocation]; !seen[path] && invocation.Alive() {
			seen[path] = true
			visit(p)
		}
	}
}

// atEveryPoint runs test once for each point of a lifecycle, with what makes a story strike there.
func atEveryPoint(t *testing.T, name string, strike func(*story, network.Point), test func(t *testing.T, prepare func(*story))) {
	var points []string
	play(t, readStory(t, name), 1, func(s *story) {
		s.onNewPoints(func(p network.Point) {
			points = append(points, map[bool]string{false: "before", true: "after"}[p.After]+"-"+p.Operation)
		})
	})
	t.Logf("%d points", len(points))
	for n, point := range points {
		t.Run(fmt.Sprint(n, "-", point), func(t *testing.T) {
			t.Parallel()
			passed := 0
			test(t, func(s *story) {
				s.onNewPoints(func(p network.Point) {
					if passed++; passed == n+1 {
						strike(s, p)
					}
				})
			})
			if passed <= n {
				t.Fatal("the run never came to the point")
			}
		})
	}
}

// TestDeleteWhileRequestingAgain lands a Delete at every point of a repeated request, with lists that lag.
func TestDeleteWhileRequestingAgain(t *testing.T) {
	t.Parallel()
	const name = "races/request-again"
	strike := func(s *story, p network.Point) {
		if s.vars["FIRST"] == "" {
			return
		}
		_ = s.CloudFormation.Delete(s.address("app"))
		// The watch stands still here for as long as the Delete takes.
		for i := 0; i < 35 && !s.CloudFormation.AtRest(s.address("app")); i++ {
			_ = s.Clock.Sleep(p.Context, 200*time.Millisecond)
		}
	}
	atEveryPoint(t, name, strike, func(t *testing.T, prepare func(*story)) { play(t, readStory(t, name), 1, prepare) })
}

package handler

import (
	"maps"

	"certwait/internal/apprunner"
	"certwait/internal/certificate"
	"certwait/internal/job"
	"certwait/internal/props"
	"certwait/internal/removal"
	"certwait/internal/request"
	"certwait/internal/runner"
)

// lifecycle gives a resource type's first phases.
type lifecycle struct {
	// apply serves Create, where old is nil, and Update.
	apply func(e job.Event, spec props.Spec, old *props.Spec) runner.Phase
	// remove returns nil when there is nothing to do.
	remove func(e job.Event, spec props.Spec) runner.Phase
}

var lifecycles = map[props.Type]lifecycle{
	props.Certificate:     {certificate.Start, removal.Start},
	props.Request:         {request.Start, removal.Start},
	props.Validation:      {certificate.StartValidation, func(job.Event, props.Spec) runner.Phase { return nil }},
	props.AppRunnerDomain: {apprunner.Start, apprunner.StartDelete},
}

func phases() runner.Phases {
	all := runner.Phases{}
	for _, some := range []runner.Phases{certificate.Phases, request.Phases, removal.Phases, apprunner.Phases} {
		maps.Copy(all, some)
	}
	return all
}

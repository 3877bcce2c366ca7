package status

import (
	"errors"
	"fmt"
	"strings"

	"github.com/aws/smithy-go"

	"certwait/internal/awsconn"
)

// explain words an AWS error for the person whose credentials these are; awsconn.Explain speaks of the provider's role.
func explain(err error) error {
	call, fromAWS := errors.AsType[*smithy.OperationError](err)
	if !fromAWS {
		return err
	}
	action := strings.Replace(strings.ToLower(call.ServiceID), "sfn", "states", 1) + ":" + call.OperationName
	switch code := awsconn.Code(err); {
	case awsconn.Denied(err):
		return fmt.Errorf("these credentials lack the permission %s: %s", action, awsconn.Message(err))
	case code != "":
		return fmt.Errorf("AWS refused %s (%s): %s", action, code, awsconn.Message(err))
	}
	return fmt.Errorf("%s got no answer from AWS: %s", action, awsconn.Message(err))
}

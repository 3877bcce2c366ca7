// Command on-event is the Lambda function that receives CloudFormation's events.
package main

import (
	"context"
	"log"

	"github.com/aws/aws-lambda-go/lambda"

	"certwait/handler"
)

func main() {
	h, err := handler.FromEnvironment(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	lambda.Start(h.OnEvent)
}

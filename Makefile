GOARCH ?= arm64
VERSION ?= 0.1.0

# GOARCH is for the functions only, also when it comes from the command line.
unexport GOARCH
GO_LAMBDA = CGO_ENABLED=0 GOOS=linux go build -tags lambda.norpc -trimpath -ldflags '-s -w'

# No test may reach AWS, whatever credentials the machine has.
TEST_ENV = AWS_EC2_METADATA_DISABLED=true AWS_ACCESS_KEY_ID=test AWS_SECRET_ACCESS_KEY=test AWS_REGION=us-east-1

.PHONY: demo test deploy build cli build-OnEventFunction build-IsCompleteFunction

demo: cli
	@build/certwait simulate examples/load-balancer.yaml
	@echo
	@build/certwait simulate examples/customer-domain.yaml --records-after 9d

test:
	$(TEST_ENV) go test ./...

deploy:
	sam build
	sam deploy $(SAM_FLAGS)

build:
	GOARCH=$(GOARCH) $(GO_LAMBDA) -o build/on-event/bootstrap ./cmd/on-event
	GOARCH=$(GOARCH) $(GO_LAMBDA) -o build/is-complete/bootstrap ./cmd/is-complete

cli:
	@go build -ldflags '-X main.version=$(VERSION)' -o build/certwait ./cmd/certwait

# sam build calls these two by the functions' logical IDs, and sets neither GOOS nor GOARCH.
build-OnEventFunction:
	GOARCH=arm64 $(GO_LAMBDA) -o "$(ARTIFACTS_DIR)/bootstrap" ./cmd/on-event

build-IsCompleteFunction:
	GOARCH=arm64 $(GO_LAMBDA) -o "$(ARTIFACTS_DIR)/bootstrap" ./cmd/is-complete

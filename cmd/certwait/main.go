// Command certwait checks templates, simulates their deployment, and reports on certificates that are being waited for.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
)

// version is set with -ldflags '-X main.version=...'.
var version = "dev"

// exitCode ends the process with that code and no further message.
type exitCode int

const (
	notFine   exitCode = 1
	cannotRun exitCode = 2
)

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

func main() {
	err := newRootCommand().ExecuteContext(context.Background())
	if err == nil {
		return
	}
	code := cannotRun
	if !errors.As(err, &code) {
		printError(os.Stderr, err)
	}
	os.Exit(int(code))
}

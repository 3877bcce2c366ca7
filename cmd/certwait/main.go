// Command certwait checks templates, simulates their deployment, and reports on certificates that are being waited for.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"unicode"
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
		for line := range strings.Lines("certwait: " + err.Error()) {
			fmt.Fprintln(os.Stderr, printable(strings.TrimSuffix(line, "\n")))
		}
	}
	os.Exit(int(code))
}

// printable spells out the characters with which text from a template or from DNS could steer a terminal.
func printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(fmt.Sprintf("%+q", r), "'"))
		}
	}
	return out.String()
}

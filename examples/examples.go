// Package examples holds the example templates, for `certwait simulate` and the tests that deploy each of them.
package examples

import "embed"

// Templates are this folder's YAML files.
//
//go:embed *.yaml
var Templates embed.FS

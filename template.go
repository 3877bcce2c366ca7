// Package certwait holds the provider's SAM template, from which the simulator takes the real roles and limits.
package certwait

import _ "embed"

// Template is template.yaml.
//
//go:embed template.yaml
var Template string

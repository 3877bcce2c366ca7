package check

import (
	"regexp"
	"slices"
	"strings"

	"certwait/internal/props"
	"certwait/internal/template"
)

var wholeVariable = regexp.MustCompile(`^\$\{(\w+)\}$`)

// referent returns the name in a Ref, or in an Fn::Sub that amounts to one, or "".
func referent(written any) string {
	text, _ := fieldsOf(written)["Fn::Sub"].(string)
	if match := wholeVariable.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	name, _ := fieldsOf(written)["Ref"].(string)
	return name
}

func (c *checker) parameter(name string) (template.Parameter, bool) {
	i := slices.IndexFunc(c.template.Parameters, func(p template.Parameter) bool { return p.Name == name })
	if i < 0 {
		return template.Parameter{}, false
	}
	return c.template.Parameters[i], true
}

// resume checks what the provider sees only as values, or learns only from the deployed stack.
func (c *checker) resume(r template.Resource, e *template.Evaluator, written any) {
	resume := fieldsOf(written)
	if c.types[r.LogicalID] != props.Request || len(resume) == 0 || isFunction(resume) {
		return
	}
	if slices.Contains(c.template.Transforms, "AWS::LanguageExtensions") {
		c.fault(propertyPath(r, "Resume"), "Resume does not work with AWS::LanguageExtensions, with which an update that keeps the template ignores a new parameter value. "+
			"Remove that transform, or remove Resume and deploy again yourself on the Certificate Issued event.")
	}
	if name := referent(resume["Parameter"]); name != "" && name == referent(resume["Value"]) {
		c.fault(propertyPath(r, "Resume", "Parameter"), "Resume.Parameter is the value of %s, not its name. Write the name itself, without !Ref.", name)
	}
	if value := resume["Value"]; value != nil && fieldsOf(value)["Fn::If"] == nil {
		name, _ := e.Evaluate(resume["Parameter"]).(string)
		c.resumeValue(r, strings.TrimSpace(name), referent(value))
	}
}

// resumeValue takes the name in Resume.Parameter, empty if unknown, and the name that Resume.Value refers to.
func (c *checker) resumeValue(r template.Resource, name, source string) {
	parameter, declared := c.parameter(name)
	_, fromParameter := c.parameter(source)
	switch {
	case declared && source != name:
		c.fault(propertyPath(r, "Resume", "Value"), "Resume.Value is not the parameter that Resume.Parameter names, so certwait would never see the ARN arrive. Write !Ref %s.", name)
	case !fromParameter:
		c.fault(propertyPath(r, "Resume", "Value"), "Resume.Value is not a parameter of this template. Write !Ref of the one that receives the ARN.")
	case parameter.NoEcho || parameter.FromSSM():
		c.fault(propertyPath(r, "Resume", "Parameter"), "The parameter %s is NoEcho or read from Parameter Store, so certwait cannot keep an ARN in it. Make it a plain String with an empty default.", name)
	case !declared && name != "":
		c.note(propertyPath(r, "Resume", "Parameter"), "this template has no parameter %s. That is right only in a nested stack whose root has it and passes it down as %s.", name, source)
	}
}

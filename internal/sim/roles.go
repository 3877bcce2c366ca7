package sim

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"certwait/internal/sim/cloudformation"
	"certwait/internal/sim/iam"
)

// role is a stack's role, with the AWS::IAM::Policy resources that are attached to it.
type role struct {
	iam.Role
	attached map[string]map[string]any
}

// Text returns the string at a path of keys in evaluated properties, or "".
func Text(value any, path ...string) string {
	text, _ := at(value, path...).(string)
	return text
}

func at(value any, path ...string) any {
	for _, key := range path {
		fields, _ := value.(map[string]any)
		value = fields[key]
	}
	return value
}

func (w *World) roleHook(c cloudformation.Change) (cloudformation.Result, error) {
	if c.Action == cloudformation.Delete {
		if r := w.roles[c.Stack.Account+c.PhysicalID]; r != nil {
			w.IAM.DeleteRole(r.ARN)
			delete(w.roles, c.Stack.Account+c.PhysicalID)
		}
		return cloudformation.Result{}, nil
	}
	name := cmp.Or(Text(c.Properties, "RoleName"), c.PhysicalID, fmt.Sprintf("%s-%s-%s", c.Stack.Name, c.LogicalID, w.UUID()[:8]))
	r := cmp.Or(w.roles[c.Stack.Account+name], &role{attached: map[string]map[string]any{}})
	w.roles[c.Stack.Account+name] = r
	r.Role = iam.Role{ARN: "arn:aws:iam::" + c.Stack.Account + ":role" + cmp.Or(Text(c.Properties, "Path"), "/") + name}
	r.Trust, _ = c.Properties["AssumeRolePolicyDocument"].(map[string]any)
	policies, _ := c.Properties["Policies"].([]any)
	for _, policy := range policies {
		if document, ok := at(policy, "PolicyDocument").(map[string]any); ok {
			r.Policies = append(r.Policies, document)
		}
	}
	w.publish(r)
	return cloudformation.Result{Ref: name, Attributes: map[string]any{"Arn": r.ARN}}, nil
}

func (w *World) policyHook(c cloudformation.Change) (cloudformation.Result, error) {
	names, _ := c.Properties["Roles"].([]any)
	for _, name := range names {
		r := w.roles[c.Stack.Account+Text(name)]
		if r == nil {
			continue
		}
		delete(r.attached, c.StackID+c.LogicalID)
		if document, ok := c.Properties["PolicyDocument"].(map[string]any); ok && c.Action != cloudformation.Delete {
			r.attached[c.StackID+c.LogicalID] = document
		}
		w.publish(r)
	}
	return cloudformation.Result{}, nil
}

// publish leaves out what the simulated IAM cannot evaluate. That allows less, and never stops a stack over a role that has nothing to do with certwait.
func (w *World) publish(r *role) {
	usable := iam.Role{ARN: r.ARN}
	if w.IAM.PutRole(iam.Role{ARN: r.ARN, Trust: r.Trust}) == nil {
		usable.Trust = r.Trust
	}
	documents := slices.Clone(r.Policies)
	for _, key := range slices.Sorted(maps.Keys(r.attached)) {
		documents = append(documents, r.attached[key])
	}
	for _, document := range documents {
		if w.IAM.PutRole(iam.Role{ARN: r.ARN, Policies: []map[string]any{document}}) == nil {
			usable.Policies = append(usable.Policies, document)
		}
	}
	_ = w.IAM.PutRole(usable) // each part was just accepted
}

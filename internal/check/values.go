package check

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"certwait/internal/props"
	"certwait/internal/template"
)

// Each reading parses the whole resource again, so their number is bounded.
const maxReadings = 200

func fieldsOf(value any) map[string]any {
	fields, _ := value.(map[string]any)
	return fields
}

func isFunction(fields map[string]any) bool {
	for key := range fields {
		if strings.HasPrefix(key, "Fn::") || (key == "Ref" && len(fields) == 1) {
			return true
		}
	}
	return false
}

// Properties evaluates written properties for props.Parse. A list keeps the
// places of its AWS::NoValue items, so that a problem's path leads to the right line.
func Properties(e *template.Evaluator, written any) any {
	if _, isText := written.(string); isText || isFunction(fieldsOf(written)) {
		return rebuild(e.Evaluate(written), forProps)
	}
	return rebuild(written, func(part any) any { return Properties(e, part) })
}

func forProps(evaluated any) any { return rebuild(evaluated, forProps) }

// rebuild copies a map or list with convert applied to its parts, and translates an Unknown.
func rebuild(value any, convert func(any) any) any {
	switch value := value.(type) {
	case template.Unknown:
		return props.Unknown{}
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = convert(item)
		}
		return items
	case map[string]any:
		fields := map[string]any{}
		for key, field := range value {
			if field = convert(field); field != nil {
				fields[key] = field
			}
		}
		return fields
	}
	return value
}

// readings returns the properties as written, then once with each branch of each Fn::If in its place.
// Only one choice is made at a time, since two conditions may never hold together.
func readings(e *template.Evaluator, r template.Resource) []any {
	all := []any{r.Properties}
	for reading := range (brancher{e, r.Condition}).variants(r.Properties) {
		if all = append(all, reading); len(all) == maxReadings {
			break
		}
	}
	return all
}

type brancher struct {
	*template.Evaluator
	// given is the resource's own condition, which holds whenever the properties count.
	given string
}

func (b brancher) variants(written any) iter.Seq[any] {
	if arguments, ok := fieldsOf(written)["Fn::If"].([]any); ok && len(arguments) == 3 {
		return b.branches(arguments)
	}
	return func(yield func(any) bool) {
		switch written := written.(type) {
		case []any:
			for i, item := range written {
				for variant := range b.variants(item) {
					if !yield(slices.Replace(slices.Clone(written), i, i+1, variant)) {
						return
					}
				}
			}
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(written)) {
				for variant := range b.variants(written[key]) {
					fields := maps.Clone(written)
					if fields[key] = variant; !yield(fields) {
						return
					}
				}
			}
		}
	}
}

// branches leaves out an empty one: a required property may be unset where the resource is not made.
func (b brancher) branches(arguments []any) iter.Seq[any] {
	condition, _ := arguments[0].(string)
	possible := arguments[1:]
	switch truth := b.Condition(condition); {
	case truth == "true", condition == b.given:
		possible = possible[:1]
	case truth == "false":
		possible = possible[1:]
	}
	return func(yield func(any) bool) {
		for _, branch := range possible {
			if value := b.Evaluate(branch); value == nil || value == "" {
				continue
			}
			if !yield(branch) {
				return
			}
			for variant := range b.variants(branch) {
				if !yield(variant) {
					return
				}
			}
		}
	}
}

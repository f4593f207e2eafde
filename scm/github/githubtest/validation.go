package githubtest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
)

const jsonType = "application/json"

// operation holds traffic to one route of GitHub's description. It is stricter than OpenAPI: a parameter or a field
// that the description does not name is an error, so that a misspelling cannot pass for something optional.
type operation struct{ *routers.Route }

func describe(route string) (operation, error) {
	spec, err := description()
	if err != nil {
		return operation{}, err
	}
	method, path, _ := strings.Cut(route, " ")
	item := spec.Paths.Value(path)
	return operation{&routers.Route{Spec: spec, Path: path, PathItem: item, Method: method, Operation: item.GetOperation(method)}}, nil
}

func (o operation) checkRequest(request *http.Request, body []byte) error {
	input := &openapi3filter.RequestValidationInput{
		Request: request, Route: o.Route, PathParams: map[string]string{}, Options: &openapi3filter.Options{SkipSettingDefaults: true},
	}
	for _, parameter := range o.Operation.Parameters {
		input.PathParams[parameter.Value.Name] = request.PathValue(parameter.Value.Name)
	}
	for name := range request.URL.Query() {
		if o.Operation.Parameters.GetByInAndName("query", name) == nil {
			return fmt.Errorf("the parameter %q is not described", name)
		}
	}
	if err := openapi3filter.ValidateRequest(request.Context(), input); err != nil || len(body) == 0 {
		return err
	}
	var sent any
	if err := json.Unmarshal(body, &sent); err != nil || o.Operation.RequestBody == nil {
		return errors.Join(err, errors.New("no such body is described"))
	}
	_, err := pad(o.Operation.RequestBody.Value.Content.Get(jsonType).Schema.Value, sent)
	return err
}

// encodeResponse pads an answer and checks it. The description leaves out many refusals, which all have one form.
func (o operation) encodeResponse(status int, answer any) ([]byte, error) {
	schema, described := o.Spec.Components.Schemas["basic-error"], o.Operation.Responses.Status(status)
	switch {
	case described != nil && described.Value.Content.Get(jsonType) != nil:
		schema = described.Value.Content.Get(jsonType).Schema
	case status >= http.StatusBadRequest:
	case described == nil || answer != nil:
		return nil, fmt.Errorf("no such answer is described for the status %d", status)
	default:
		return nil, nil
	}
	var value any
	encoded, err := json.Marshal(answer)
	if err == nil {
		err = json.Unmarshal(encoded, &value)
	}
	if err == nil {
		value, err = pad(schema.Value, value)
	}
	if err == nil {
		err = schema.Value.VisitJSON(value, openapi3.VisitAsResponse())
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(value)
}

// pad copies a JSON value, and gives a blank to each required field that it lacks: the stand-in has nothing to say of
// the scores of links and counts in GitHub's objects. It fails on a field that is not described.
func pad(schema *openapi3.Schema, value any) (any, error) {
	if alternatives := slices.Concat(schema.OneOf, schema.AnyOf); len(alternatives) > 0 && len(schema.Properties) == 0 && value != nil {
		return padOneOf(alternatives, value)
	}
	switch value := value.(type) {
	case []any:
		padded := slices.Clone(value)
		for i := 0; i < len(value) && schema.Items != nil; i++ {
			var err error
			if padded[i], err = pad(schema.Items.Value, value[i]); err != nil {
				return nil, err
			}
		}
		return padded, nil
	case map[string]any:
		return padObject(schema, value)
	}
	return value, nil
}

func padOneOf(alternatives openapi3.SchemaRefs, value any) (any, error) {
	var first error
	for _, alternative := range alternatives {
		padded, err := pad(alternative.Value, value)
		if err == nil {
			err = alternative.Value.VisitJSON(padded, openapi3.FailFast())
		}
		if err == nil {
			return padded, nil
		}
		first = cmp.Or(first, err)
	}
	return nil, fmt.Errorf("no alternative fits; the first: %w", first)
}

func padObject(schema *openapi3.Schema, value map[string]any) (any, error) {
	fields, required, parts := openapi3.Schemas{}, []string{}, []*openapi3.Schema{schema}
	for _, part := range schema.AllOf {
		parts = append(parts, part.Value)
	}
	for _, part := range parts {
		maps.Copy(fields, part.Properties)
		required = append(required, part.Required...)
	}
	padded := maps.Clone(value)
	for _, name := range required {
		if _, given := padded[name]; !given && fields[name] != nil {
			padded[name] = blank(fields[name].Value)
		}
	}
	for name, field := range padded {
		var err error
		if fields[name] != nil {
			padded[name], err = pad(fields[name].Value, field)
		} else if schema.AdditionalProperties.Schema == nil {
			err = errors.New("the field is not described")
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return padded, nil
}

func blank(schema *openapi3.Schema) any {
	switch {
	case schema.Nullable:
		return nil
	case len(schema.Enum) > 0:
		return schema.Enum[0]
	case schema.Format == "date-time":
		return "2008-04-10T00:00:00Z"
	case schema.Type.Is("string"):
		return ""
	case schema.Type.Is("integer"), schema.Type.Is("number"):
		return 0.0
	case schema.Type.Is("boolean"):
		return false
	case schema.Type.Is("array"):
		return []any{}
	}
	return map[string]any{}
}

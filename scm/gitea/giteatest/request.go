package giteatest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// object is a request's body.
type object map[string]any

// request calls a route, such as "GET /version", as a user. It shares no code with the adapter that is being tested.
func (s *server) request(user, route string, in object, out any) error {
	method, path, _ := strings.Cut(route, " ")
	sent, err := json.Marshal(in)
	if err != nil {
		return err
	}
	request, err := http.NewRequest(method, s.url+"/api/v1"+path, bytes.NewReader(sent))
	if err != nil {
		return err
	}
	if token, found := s.tokens[user]; found {
		request.Header.Set("Authorization", "token "+token)
	} else {
		request.SetBasicAuth(user, password)
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	body, err := io.ReadAll(response.Body)
	switch err := errors.Join(err, response.Body.Close()); {
	case err != nil:
		return err
	case response.StatusCode/100 != 2:
		return fmt.Errorf("%s as %s: %s: %s", route, user, response.Status, body)
	case out == nil:
		return nil
	}
	return json.Unmarshal(body, out)
}

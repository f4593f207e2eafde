package githubtest

import (
	"net/http"
	"slices"

	gh "github.com/google/go-github/v93/github"
)

func (s *Site) getMeta(*call) (int, any) { return http.StatusOK, gh.APIMeta{} }

func (s *Site) getUser(c *call) (int, any) {
	if c.login == QueueApp {
		return http.StatusForbidden, refusal{"Resource not accessible by integration"}
	}
	self := user(c.login)
	self.UserViewType = new("private")
	return http.StatusOK, self
}

func (s *Site) getApp(c *call) (int, any) {
	login := c.PathValue("app_slug") + "[bot]"
	if accounts[login].id == 0 {
		return notFound()
	}
	return http.StatusOK, app(login)
}

func (s *Site) getRepository(c *call) (int, any) {
	repository := s.origin.wire()
	repository.Private = new(true)
	if c.login != QueueApp {
		repository.Permissions = &gh.RepositoryPermissions{Pull: new(true), Push: new(s.may(c.login, "contents=write")), Admin: new(s.may(c.login, "administration=write"))}
	}
	return http.StatusOK, repository
}

func (s *Site) getPermission(c *call) (int, any) {
	account, exists := accounts[c.PathValue("username")]
	if !exists {
		return notFound()
	}
	return http.StatusOK, gh.RepositoryPermissionLevel{Permission: &account.role, RoleName: &account.role}
}

func (s *Site) listMembers(c *call) (int, any) {
	members, exists := s.teams[c.PathValue("org")+"/"+c.PathValue("team_slug")]
	if !exists {
		return notFound()
	}
	return http.StatusOK, page(c, each(members, user))
}

// each is never nil, so that it is a list in JSON.
func each[From, To any](list []From, convert func(From) To) []To {
	converted := []To{}
	for _, entry := range list {
		converted = append(converted, convert(entry))
	}
	return converted
}

func where[T any](list []T, holds func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), func(entry T) bool { return !holds(entry) })
}

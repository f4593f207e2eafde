package gitlabtest

import (
	"fmt"
	"strings"
)

// GitLab's access levels.
const (
	reporter   = 20
	developer  = 30
	maintainer = 40
	owner      = 50
)

type user struct {
	ID       int64  `json:"id"`
	Username string `json:"username"`
	State    string `json:"state"`
	level    int
}

// AddUser makes a member with one of GitLab's access levels, or changes the level of one.
func (s *Stage) AddUser(login string, level int) {
	defer s.lock()()
	if s.user(login) == nil {
		s.users = append(s.users, &user{ID: s.nextID(), Username: login, State: "active"})
	}
	s.user(login).level = level
}

// SetScopes changes what the queue's token says of itself.
func (s *Stage) SetScopes(scopes ...string) {
	defer s.lock()()
	s.scopes = scopes
}

func (s *Stage) user(login string) *user {
	return last(s.users, func(u *user) bool { return strings.EqualFold(u.Username, login) })
}

func (s *Stage) holderOf(token string) *user {
	return last(s.users, func(u *user) bool { return token == tokenPrefix+u.Username })
}

// Team makes a subgroup.
func (s *Stage) Team(members ...string) string {
	defer s.lock()()
	name := fmt.Sprint("acme/teams/team-", s.nextID())
	for _, member := range members {
		s.groups[name] = append(s.groups[name], s.user(member))
	}
	return name
}

func (s *Stage) routePeople() {
	s.route("GET", "/version", func(call) reply {
		return ok(struct {
			Version  string `json:"version"`
			Revision string `json:"revision"`
		}{"0.0.0", "stand-in"})
	})
	s.route("GET", "/user", func(c call) reply { return ok(c.user) })
	s.route("GET", "/personal_access_tokens/self", func(call) reply {
		return ok(struct {
			Scopes []string `json:"scopes"`
		}{s.scopes})
	})
	s.route("GET", "/users", func(c call) reply {
		return page(c, where(s.users, func(u *user) bool { return u == s.user(c.query("username")) }))
	})
	s.route("GET", "/groups/{group}/members", func(c call) reply {
		if members, found := s.groups[c.PathValue("group")]; found {
			return page(c, members)
		}
		return notFound
	})
	s.inProject("GET", "/members/all/{id}", reporter, func(c call) reply {
		member := last(s.users, func(u *user) bool { return u.ID == c.number("id") && u.level > 0 })
		if member == nil {
			return notFound
		}
		return ok(struct {
			*user
			Level int `json:"access_level"`
		}{member, member.level})
	})
}

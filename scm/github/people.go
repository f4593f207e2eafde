package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"github.com/interlock-mq/interlock/domain/forge"
)

// identity is who the credential is: an App, or else a user.
type identity struct {
	id int64
	// name is the App's slug or the user's login.
	name string
	// app is nil for a user.
	app *gh.Installation
}

func (i identity) login() string {
	if i.app != nil {
		return appLogin(i.name)
	}
	return i.name
}

// appLogin is a name that no user can take.
func appLogin(slug string) string { return slug + "[bot]" }

func (f *Forge) self(ctx context.Context) (identity, error) {
	if app, isApp := f.credential.(*installation); isApp {
		found, err := app.find(ctx)
		return identity{id: found.GetAppID(), name: found.GetAppSlug(), app: found}, err
	}
	user, _, err := f.api.Users.Get(ctx, "")
	return identity{id: user.GetID(), name: user.GetLogin()}, failure("find whose token this is", err)
}

// Repository implements scm.Forge. GitHub does not say what a fine-grained token may do, so Lacks has only its user's role.
func (f *Forge) Repository(ctx context.Context) (forge.Repository, error) {
	self, err := f.self(ctx)
	if err != nil {
		return forge.Repository{}, err
	}
	found, response, err := f.api.Repositories.Get(ctx, f.owner, f.name)
	if err != nil {
		return forge.Repository{}, failure("read the repository", err)
	}
	repository := forge.Repository{DefaultBranch: found.GetDefaultBranch(), Self: self.login()}
	if self.app != nil {
		repository.Lacks = appLacks(self.app.GetPermissions(), found)
	} else {
		repository.Lacks = tokenLacks(self, response.Header, found)
	}
	return repository, nil
}

func inOrganization(repository *gh.Repository) bool {
	return repository.GetOwner().GetType() == "Organization"
}

func appLacks(has *gh.InstallationPermissions, repository *gh.Repository) []string {
	var lacks []string
	need := func(permission, granted, level, purpose string) {
		if granted != level && granted != "write" {
			lacks = append(lacks, fmt.Sprintf("The App needs the permission %s: %s, to %s. Add it in the App's settings, then accept it on the installation.", permission, level, purpose))
		}
	}
	need("Contents", has.GetContents(), "write", "push")
	need("Workflows", has.GetWorkflows(), "write", "push changes to workflows")
	need("Pull requests", has.GetPullRequests(), "write", "comment and remove labels")
	need("Commit statuses", has.GetStatuses(), "write", "show the queue's status")
	need("Checks", has.GetChecks(), "read", "read results")
	need("Actions", has.GetActions(), "write", "cancel and repeat runs")
	need("Administration", has.GetAdministration(), "read", "read branch protection")
	if inOrganization(repository) {
		need("Members", has.GetMembers(), "read", "find who is in a team of code owners")
	}
	return lacks
}

func tokenLacks(self identity, header http.Header, repository *gh.Repository) []string {
	var lacks []string
	if !repository.GetPermissions().GetPush() {
		lacks = append(lacks, fmt.Sprintf("The user %s may not write to the repository. Grant that under Settings, Collaborators and teams.", self.name))
	}
	if header.Values("X-OAuth-Scopes") == nil {
		return lacks
	}
	scopes := strings.Split(header.Get("X-OAuth-Scopes"), ", ")
	need := func(purpose string, anyOf ...string) {
		if !slices.ContainsFunc(anyOf, func(scope string) bool { return slices.Contains(scopes, scope) }) {
			lacks = append(lacks, fmt.Sprintf("The token needs the scope %s, to %s. Add it under Developer settings, Personal access tokens.", anyOf[0], purpose))
		}
	}
	if repository.GetPrivate() || !slices.Contains(scopes, "public_repo") {
		need("push and comment", "repo")
	}
	need("push changes to workflows", "workflow")
	if inOrganization(repository) {
		need("find who is in a team of code owners", "read:org", "write:org", "admin:org")
	}
	return lacks
}

// Role implements scm.Forge. A custom role counts as the reader or writer that it extends.
func (f *Forge) Role(ctx context.Context, login string) (forge.Role, error) {
	if login == "" {
		return forge.Stranger, nil
	}
	level, _, err := f.api.Repositories.GetPermissionLevel(ctx, f.owner, f.name, url.PathEscape(login))
	switch permission := level.GetPermission(); {
	case permission == "admin":
		return forge.Admin, nil
	case permission == "write" && level.GetRoleName() == "maintain":
		return forge.Maintainer, nil
	case permission == "write":
		return forge.Writer, nil
	case permission == "read":
		return forge.Reader, nil
	}
	return forge.Stranger, forge.UnlessMissing(failure("read the role of "+login, err))
}

// Members implements scm.Forge. They include the members of the team's child teams.
func (f *Forge) Members(ctx context.Context, team string) ([]string, error) {
	organization, slug, _ := strings.Cut(team, "/")
	if !strings.EqualFold(organization, f.owner) || slug == "" {
		// Only its own organisation's teams have any say in a repository.
		return nil, nil
	}
	users, err := whole("list the members of "+team,
		f.api.Teams.ListTeamMembersBySlugIter(ctx, f.owner, url.PathEscape(strings.ToLower(slug)), &gh.TeamListTeamMembersOptions{ListOptions: fullPages}))
	return logins(users), forge.UnlessMissing(err)
}

// names is never nil, since GitHub takes an empty list and refuses null.
func names[T any](list []T, name func(T) string) []string {
	all := []string{}
	for _, entry := range list {
		all = append(all, name(entry))
	}
	return all
}

func logins(users []*gh.User) []string { return names(users, (*gh.User).GetLogin) }

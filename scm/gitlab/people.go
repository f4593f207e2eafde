package gitlab

import (
	"context"
	"fmt"
	"slices"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/interlock-mq/interlock/domain/forge"
)

// project is what the queue reads of a project's settings.
type project struct {
	DefaultBranch         string                 `json:"default_branch"`
	Archived              bool                   `json:"archived"`
	MergeRequests         sdk.AccessControlValue `json:"merge_requests_access_level"`
	MergeMethod           sdk.MergeMethodValue   `json:"merge_method"`
	SquashOption          sdk.SquashOptionValue  `json:"squash_option"`
	PipelineMustSucceed   bool                   `json:"only_allow_merge_if_pipeline_succeeds"`
	ThreadsMustBeResolved bool                   `json:"only_allow_merge_if_all_discussions_are_resolved"`
	StatusChecksMustPass  bool                   `json:"only_allow_merge_if_all_status_checks_passed"`
	NeedsJiraIssue        bool                   `json:"prevent_merge_without_jira_issue"`
	TitlePattern          string                 `json:"merge_request_title_regex"`
	// MergeTrains is nil in the free tier.
	MergeTrains *bool `json:"merge_trains_enabled"`
}

func (f *Forge) project(ctx context.Context) (project, error) {
	return ask(ctx, f, "read the project", func(r request) (project, *sdk.Response, error) { return get[project](r, r.path(""), nil) })
}

func (f *Forge) whoAmI(ctx context.Context) (*sdk.User, error) {
	if self := f.self.Load(); self != nil {
		return self, nil
	}
	self, err := ask(ctx, f, "read the token's user", func(r request) (*sdk.User, *sdk.Response, error) { return r.Users.CurrentUser(r.option) })
	if err == nil {
		f.self.Store(self)
	}
	return self, err
}

// Repository checks the token's scopes and role.
func (f *Forge) Repository(ctx context.Context) (forge.Repository, error) {
	self, err := f.whoAmI(ctx)
	if err != nil {
		return forge.Repository{}, err
	}
	settings, err := f.project(ctx)
	if err != nil {
		return forge.Repository{}, err
	}
	role, err := f.roleOf(ctx, self.ID)
	if err != nil {
		return forge.Repository{}, err
	}
	token, err := ask(ctx, f, "read the token's scopes", func(r request) (*sdk.PersonalAccessToken, *sdk.Response, error) {
		return r.PersonalAccessTokens.GetSinglePersonalAccessToken(r.option)
	})
	// GitLab refuses to describe a token that is no access token, such as OAuth's.
	if err != nil && !forge.IsRefusal(err) {
		return forge.Repository{}, err
	}

	found := forge.Repository{DefaultBranch: settings.DefaultBranch, Self: self.Username}
	if err == nil && !slices.Contains(token.Scopes, "api") {
		found.Lacks = append(found.Lacks, "The token lacks the scope api: make one with the scopes api and write_repository.")
	}
	if !role.AtLeast(forge.Maintainer) {
		found.Lacks = append(found.Lacks, fmt.Sprintf("%s is not a Maintainer of the project: grant that role under Manage > Members, or make a project access token with it.", self.Username))
	}
	if settings.Archived {
		found.Lacks = append(found.Lacks, "The project is archived: unarchive it under Settings > General.")
	}
	if settings.MergeRequests == sdk.DisabledAccessControl {
		found.Lacks = append(found.Lacks, "Merge requests are switched off: switch them on under Settings > General.")
	}
	return found, nil
}

// GitCredential is the token, under a user name that GitLab ignores.
func (f *Forge) GitCredential(context.Context) (forge.GitCredential, error) {
	return forge.GitCredential{User: "oauth2", Password: f.token}, nil
}

// Role includes what the user inherits from groups. Someone who is no member is a stranger, also to a public project.
func (f *Forge) Role(ctx context.Context, login string) (forge.Role, error) {
	if login == "" {
		return forge.Stranger, nil
	}
	users, err := ask(ctx, f, "look up "+login, func(r request) ([]*sdk.User, *sdk.Response, error) {
		return r.Users.ListUsers(&sdk.ListUsersOptions{Username: &login}, r.option)
	})
	i := slices.IndexFunc(users, func(user *sdk.User) bool { return forge.SameUser(user.Username, login) })
	if i < 0 {
		return forge.Stranger, err
	}
	return f.roleOf(ctx, users[i].ID)
}

const activeState = "active"

func (f *Forge) roleOf(ctx context.Context, user int64) (forge.Role, error) {
	member, err := ask(ctx, f, "read a member's role", func(r request) (*sdk.ProjectMember, *sdk.Response, error) {
		return r.ProjectMembers.GetInheritedProjectMember(r.project, user, r.option)
	})
	switch {
	case err != nil:
		return forge.Stranger, forge.UnlessMissing(err)
	case member.State != activeState || member.AccessLevel < sdk.GuestPermissions:
		return forge.Stranger, nil
	case member.AccessLevel < sdk.DeveloperPermissions:
		return forge.Reader, nil
	case member.AccessLevel < sdk.MaintainerPermissions:
		return forge.Writer, nil
	case member.AccessLevel < sdk.OwnerPermissions:
		return forge.Maintainer, nil
	}
	return forge.Admin, nil
}

// Members lists a group's direct members, who alone can approve in its name.
func (f *Forge) Members(ctx context.Context, team string) ([]string, error) {
	members, err := list(ctx, f, "list the members of "+team, func(r request) ([]*sdk.GroupMember, *sdk.Response, error) {
		return r.Groups.ListGroupMembers(team, nil, r.option)
	})
	var logins []string
	for _, member := range members {
		if member.State == activeState {
			logins = append(logins, member.Username)
		}
	}
	return logins, forge.UnlessMissing(err)
}

func login(user *sdk.BasicUser) string {
	if user == nil {
		return ""
	}
	return user.Username
}

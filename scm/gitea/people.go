package gitea

import (
	"context"
	"net/http"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/interlock-mq/interlock/domain/forge"
)

type repository struct {
	DefaultBranch string         `json:"default_branch"`
	Permissions   sdk.Permission `json:"permissions"`
	// AllowManualMerge is nil on a site that does not say.
	AllowManualMerge *bool `json:"allow_manual_merge"`
}

func (f *Forge) repository(ctx context.Context) (found repository, err error) {
	err = f.call(ctx, "read the repository", http.MethodGet, "", nil, &found)
	return found, err
}

func (f *Forge) self(ctx context.Context) (string, error) {
	user, response, err := f.api(ctx).GetMyUserInfo()
	return login(user), f.failure("sign in", response, err)
}

// Repository implements scm.Forge.
func (f *Forge) Repository(ctx context.Context) (forge.Repository, error) {
	self, err := f.self(ctx)
	if err != nil {
		return forge.Repository{}, err
	}
	found, err := f.repository(ctx)
	described := forge.Repository{DefaultBranch: found.DefaultBranch, Self: self, MarkingOff: found.AllowManualMerge != nil && !*found.AllowManualMerge}
	if !found.Permissions.Admin {
		described.Lacks = []string{self + " is not an administrator of the repository, and Gitea shows branch protection and " +
			"people's permissions to nobody else: grant that under Settings, Collaborators"}
	}
	return described, err
}

// GitCredential implements scm.Forge. Gitea takes a token with any user.
func (f *Forge) GitCredential(context.Context) (forge.GitCredential, error) {
	return forge.GitCredential{User: "interlock", Password: f.token}, nil
}

// Role implements scm.Forge. The list of assignees, which needs no administrator, would not do: it has read-only teams in it.
func (f *Forge) Role(ctx context.Context, user string) (forge.Role, error) {
	if user == "" {
		return forge.Stranger, nil
	}
	answer, response, err := f.api(ctx).CollaboratorPermission(f.owner, f.name, user)
	if err := f.failure("read the permission of "+user, response, err); err != nil || answer == nil {
		return forge.Stranger, forge.UnlessMissing(err)
	}
	switch answer.Permission {
	case sdk.AccessModeOwner, sdk.AccessModeAdmin:
		return forge.Admin, nil
	case sdk.AccessModeWrite:
		return forge.Writer, nil
	case sdk.AccessModeRead:
		return forge.Reader, nil
	}
	return forge.Stranger, nil
}

// Members implements scm.Forge.
func (f *Forge) Members(ctx context.Context, team string) ([]string, error) {
	if organisation, name, qualified := strings.Cut(team, "/"); qualified && forge.SameUser(organisation, f.owner) {
		team = name
	} else if qualified {
		return nil, nil
	}
	action := "read the team " + team
	teams, response, err := f.api(ctx).GetRepoTeams(f.owner, f.name)
	if err != nil && response != nil && response.StatusCode == http.StatusMethodNotAllowed {
		// The repository is a person's.
		return nil, nil
	}
	if err != nil {
		return nil, f.failure(action, response, err)
	}
	if slices.Contains(teams, nil) {
		return nil, errGap
	}
	var logins []string
	for _, found := range teams {
		if !strings.EqualFold(found.Name, team) {
			continue
		}
		members, err := everyPage(func(page sdk.ListOptions) ([]*sdk.User, error) {
			members, response, err := f.api(ctx).ListTeamMembers(found.ID, sdk.ListTeamMembersOptions{ListOptions: page})
			return members, f.failure(action, response, err)
		})
		if err != nil {
			return nil, err
		}
		for _, member := range members {
			logins = append(logins, member.UserName)
		}
	}
	return logins, nil
}

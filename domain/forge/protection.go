package forge

// Protection is the sum of the rules that a forge applies to a branch. An unprotected branch has only its Gate set.
type Protection struct {
	Gate

	// Approvals is how many are required.
	Approvals int `json:"approvals,omitempty"`
	// Approvers are the users whose approvals count. With no users and no teams, any writer's do.
	Approvers []string `json:"approvers,omitempty"`
	// ApproverTeams are the teams whose members' approvals count.
	ApproverTeams []string `json:"approverTeams,omitempty"`
	// CodeOwners requires, for each changed file, the approval of one of its owners.
	CodeOwners bool `json:"codeOwners,omitempty"`
	// LastPushApproval requires the approval of someone other than whoever pushed last.
	LastPushApproval bool `json:"lastPushApproval,omitempty"`
	// ResolvedThreads requires that no conversation is unresolved.
	ResolvedThreads bool `json:"resolvedThreads,omitempty"`
	// RequestedReviews requires that no requested review is outstanding.
	RequestedReviews bool `json:"requestedReviews,omitempty"`
	// Checks must pass on a pull request's head.
	Checks []RequiredCheck `json:"checks,omitempty"`
	// SignedCommits requires a signature on every commit that lands.
	SignedCommits bool `json:"signedCommits,omitempty"`
	// LinearHistory forbids merge commits.
	LinearHistory bool `json:"linearHistory,omitempty"`
	// Other names, in the forge's own words, each rule that a push of ours would bypass and no field above expresses.
	Other []string `json:"other,omitempty"`
}

// Gate says who can move a branch.
type Gate struct {
	// WeMayPush is true when the queue's credential may push to it directly.
	WeMayPush bool `json:"weMayPush"`
	// OthersMayPush is true when someone else can, without first changing the rules.
	OthersMayPush bool `json:"othersMayPush"`
	// OthersMayMerge is true when someone else can merge a pull request into it.
	OthersMayMerge bool `json:"othersMayMerge"`
	// MaintainersOnly is true when those others are maintainers, whom the forge cannot shut out without the queue.
	MaintainersOnly bool `json:"maintainersOnly,omitempty"`
	// ForcePushes is true when someone can rewrite it.
	ForcePushes bool `json:"forcePushes"`
}

// RequiredCheck is a check that protection requires.
type RequiredCheck struct {
	// Name may have * for any text. Every run that matches must pass, and there must be one.
	Name string `json:"name"`
	// Producer is empty when anyone's run counts.
	Producer string `json:"producer,omitempty"`
}

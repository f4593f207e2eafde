// Package graph serves the GraphQL API. Resolvers are thin: mutations call commands, and queries read projections.
package graph

//go:generate go tool gqlgen generate

import (
	"context"
	"log/slog"
	"time"

	"github.com/interlock-mq/interlock/commands"
	"github.com/interlock-mq/interlock/domain/work"
	"github.com/interlock-mq/interlock/graph/generated"
	"github.com/interlock-mq/interlock/projections"
)

// Output reads what checks have printed.
type Output interface {
	Read(ctx context.Context, claim work.Claim, offset int64) ([]byte, error)
}

// Secret is a stored secret, without its value.
type Secret struct {
	Name      string
	UpdatedAt time.Time
}

// Resolver is what the API answers from.
type Resolver struct {
	Commands    *commands.Service
	Reader      projections.Reader
	Feed        *projections.Feed
	Output      Output
	ListSecrets func(ctx context.Context, tenant string) ([]Secret, error)
	Courier     Courier
	Deliveries  Deliveries
	RotateKey   func(context.Context) (Rotation, error)
	Version     string
	AuditKey    string
	// KeepOutput is how long output is kept, or zero for ever.
	KeepOutput time.Duration
	// Stopping is closed when subscriptions must end.
	Stopping <-chan struct{}
	Logger   *slog.Logger

	answers answers
	rounds  rounds
}

type (
	queries            struct{ *Resolver }
	mutations          struct{ *Resolver }
	subscriptions      struct{ *Resolver }
	queueResolver      struct{ *Resolver }
	policyResolver     struct{}
	itemResolver       struct{ *Resolver }
	admissionResolver  struct{ *Resolver }
	dependencyResolver struct{}
	stepResolver       struct{}
	candidateResolver  struct{ *Resolver }
	evidenceResolver   struct{ *Resolver }
	runResolver        struct{ *Resolver }
	submissionResolver struct{}
	breakageResolver   struct{ *Resolver }
	statusResolver     struct{ *Resolver }
	incidentResolver   struct{}
)

// root keeps gqlgen's accessors apart from the Resolver's fields, some of which have the same names.
type root struct{ *Resolver }

func (r root) Query() generated.QueryResolver               { return queries(r) }
func (r root) Mutation() generated.MutationResolver         { return mutations(r) }
func (r root) Subscription() generated.SubscriptionResolver { return subscriptions(r) }
func (r root) Queue() generated.QueueResolver               { return queueResolver(r) }
func (root) Policy() generated.PolicyResolver               { return policyResolver{} }
func (r root) Item() generated.ItemResolver                 { return itemResolver(r) }
func (r root) Admission() generated.AdmissionResolver       { return admissionResolver(r) }
func (root) Dependency() generated.DependencyResolver       { return dependencyResolver{} }
func (root) Step() generated.StepResolver                   { return stepResolver{} }
func (r root) Candidate() generated.CandidateResolver       { return candidateResolver(r) }
func (r root) Evidence() generated.EvidenceResolver         { return evidenceResolver(r) }
func (r root) PipelineRun() generated.PipelineRunResolver   { return runResolver(r) }
func (root) Submission() generated.SubmissionResolver       { return submissionResolver{} }
func (r root) Breakage() generated.BreakageResolver         { return breakageResolver(r) }
func (r root) QueueStatus() generated.QueueStatusResolver   { return statusResolver(r) }
func (root) Incident() generated.IncidentResolver           { return incidentResolver{} }

schema:
  - graph/schema/*.graphql

exec:
  filename: graph/generated/generated.go
  package: generated
  worker_limit: 1000

model:
  filename: graph/model/generated.go
  package: model

# Resolvers are written by hand in graph/, a file for each subject. The compiler says when one is missing.
skip_mod_tidy: true
skip_validation: true
omit_gqlgen_version_in_file_notice: true
omit_resolver_fields: true
omit_root_models: true

models:
  ID: { model: github.com/99designs/gqlgen/graphql.ID }
  Int: { model: github.com/interlock-mq/interlock/graph/scalar.Int }
  Int64: { model: github.com/99designs/gqlgen/graphql.Int64 }
  JSON: { model: github.com/interlock-mq/interlock/graph/scalar.JSON }
  Time: { model: github.com/interlock-mq/interlock/graph/scalar.Time }
  LogPosition: { model: github.com/interlock-mq/interlock/graph/scalar.LogPosition }

  AdmissionOutcome: { model: github.com/interlock-mq/interlock/domain/queue.AdmissionOutcome }
  BatchRecovery: { model: github.com/interlock-mq/interlock/domain/planner.Recovery }
  BreakageState: { model: github.com/interlock-mq/interlock/domain/queue.BreakageState }
  CandidatePurpose: { model: github.com/interlock-mq/interlock/domain/planner.Purpose }
  CandidateState: { model: github.com/interlock-mq/interlock/domain/queue.CandidateState }
  CheckStatus: { model: github.com/interlock-mq/interlock/domain/queue.CheckStatus }
  Coverage: { model: github.com/interlock-mq/interlock/domain/queue.Coverage }
  Diagnosis: { model: github.com/interlock-mq/interlock/domain/queue.Diagnosis }
  EnablementState: { model: github.com/interlock-mq/interlock/domain/enablement.State }
  ForgeKind: { model: github.com/interlock-mq/interlock/domain/forge.Kind }
  Health: { model: github.com/interlock-mq/interlock/domain/queue.Health }
  IncidentKind: { model: github.com/interlock-mq/interlock/domain/queue.IncidentKind }
  ItemState: { model: github.com/interlock-mq/interlock/domain/queue.ItemState }
  Lane: { model: github.com/interlock-mq/interlock/domain/work.Lane }
  Mergeability: { model: github.com/interlock-mq/interlock/domain/queue.Mergeability }
  Mode: { model: github.com/interlock-mq/interlock/domain/planner.Mode }
  OperationalState: { model: github.com/interlock-mq/interlock/domain/queue.OperationalState }
  Priority: { model: github.com/interlock-mq/interlock/domain/queue.Priority }
  ProjectionState: { model: github.com/interlock-mq/interlock/projections.Condition }
  ProposalState: { model: github.com/interlock-mq/interlock/domain/queue.ProposalState }
  Quota: { model: github.com/interlock-mq/interlock/domain/access.Quota }
  Reason: { model: github.com/interlock-mq/interlock/domain/queue.Reason }
  ReportedStatus: { model: github.com/interlock-mq/interlock/domain/queue.CheckStatus }
  Risk: { model: github.com/interlock-mq/interlock/domain/planner.Risk }
  Role: { model: github.com/interlock-mq/interlock/domain/access.Role }
  RunSource: { model: github.com/interlock-mq/interlock/domain/repository.Source }
  RunState: { model: github.com/interlock-mq/interlock/domain/repository.RunState }
  Strategy: { model: github.com/interlock-mq/interlock/domain/repo.Strategy }
  Standing: { model: github.com/interlock-mq/interlock/domain/history.Standing }
  SubmissionState: { model: github.com/interlock-mq/interlock/domain/queue.SubmissionState }
  ValidationPurpose: { model: github.com/interlock-mq/interlock/domain/queue.ValidationPurpose }
  ValidationState: { model: github.com/interlock-mq/interlock/domain/queue.ValidationState }
  WebhookFormat: { model: github.com/interlock-mq/interlock/domain/webhook.Format }
  Person: { model: github.com/interlock-mq/interlock/domain/repo.Person }

  Analytics: { model: github.com/interlock-mq/interlock/projections.Analytics }
  Figures: { model: github.com/interlock-mq/interlock/projections.Figures }
  FailureCause: { model: github.com/interlock-mq/interlock/projections.FailureCause }
  WasteCause: { model: github.com/interlock-mq/interlock/projections.WasteCause }
  CheckFigures: { model: github.com/interlock-mq/interlock/projections.CheckFigures }

  Queue:
    extraFields:
      View: { type: github.com/interlock-mq/interlock/projections.View }
      Place: { type: github.com/interlock-mq/interlock/domain/repo.Place }
    fields:
      probe: &resolved { resolver: true }
      analytics: *resolved
      recentMedianWaitSeconds: *resolved
      forgeSetup: *resolved
      items: *resolved
      line: *resolved
      ejected: *resolved
      currentCandidates: *resolved
      item: *resolved
      candidates: *resolved
      submissions: *resolved
      incidents: *resolved
      bypasses: *resolved
      enablementHistory: *resolved
      validations: *resolved
      validation: *resolved
      breakages: *resolved
      examination: *resolved
      proposals: *resolved
      proposal: *resolved
  Policy:
    extraFields:
      Source: { type: "*github.com/interlock-mq/interlock/domain/policy.Policy" }
    fields: { file: *resolved }
  Item:
    extraFields:
      View: &view { type: github.com/interlock-mq/interlock/projections.View }
      Source: { type: "*github.com/interlock-mq/interlock/domain/queue.Item" }
    fields:
      queue: *resolved
      position: *resolved
      estimatedLandingAt: *resolved
      suspicion: *resolved
      separatedBehind: *resolved
      candidate: *resolved
      supersededBy: *resolved
      explanation: *resolved
      timeline: *resolved
      reverts: *resolved
      revertedBy: *resolved
      pullRequest: *resolved
  Dependency:
    extraFields: &aboutItem
      View: *view
      ItemID: { type: github.com/interlock-mq/interlock/domain/queue.ItemID }
    fields: { item: *resolved }
  Step:
    extraFields: *aboutItem
    fields: { item: *resolved }
  Admission:
    extraFields: *aboutItem
    fields: { item: *resolved }
  Candidate:
    extraFields:
      View: *view
      Source: { type: "*github.com/interlock-mq/interlock/projections.Candidate" }
      Results: { type: "*github.com/interlock-mq/interlock/projections.Results" }
    fields: { queue: *resolved, parent: *resolved, paths: *resolved, evidence: *resolved, earlierEvidence: *resolved }
  Evidence:
    extraFields:
      Claim: { type: github.com/interlock-mq/interlock/domain/work.Claim }
    fields: { output: *resolved }
  PipelineRun:
    extraFields:
      Claim: { type: github.com/interlock-mq/interlock/domain/work.Claim }
    fields: { output: *resolved }
  Submission:
    extraFields:
      View: *view
      Source: { type: "*github.com/interlock-mq/interlock/domain/queue.Submission" }
    fields: { candidate: *resolved, items: *resolved }
  Incident:
    extraFields:
      View: *view
      SubmissionID: { type: string }
    fields: { submission: *resolved }
  Breakage:
    extraFields: *aboutItem
    fields: { culprit: *resolved }
  QueueStatus:
    extraFields:
      Queue: { type: "*github.com/interlock-mq/interlock/projections.Queue" }
      Answer: { type: github.com/interlock-mq/interlock/projections.Answer }
    fields: { validation: *resolved }

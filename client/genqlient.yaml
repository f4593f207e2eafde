# Operations are named in lower case, so their plumbing stays unexported. Only fragments, inputs and enums are public.
schema: ../graph/schema/*.graphql
operations: operations/*.graphql
generated: generated.go
package: client
optional: pointer
bindings:
  Time:
    type: time.Time
  LogPosition:
    type: string
  Int64:
    type: int64
  JSON:
    type: encoding/json.RawMessage

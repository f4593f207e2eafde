version: "2"

run:
  build-tags: [dogfood, install, long]
  relative-path-mode: gomod
  allow-parallel-runners: true

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/interlock-mq/interlock]

linters:
  default: none
  enable:
    - bodyclose
    - depguard
    - errcheck
    - errorlint
    - forbidigo
    - funlen
    - gocritic
    - govet
    - ineffassign
    - misspell
    - nolintlint
    - revive
    - staticcheck
    - unconvert
    - unused

  exclusions:
    rules:
      - linters: [funlen]
        path: _test\.go$
      # Each forbidigo pattern holds in one place only.
      - linters: [forbidigo]
        text: the domain is pure
        path-except: ^domain/
      - linters: [forbidigo]
        text: the domain is pure
        path: _test\.go$
      - linters: [forbidigo]
        text: tests wait on a condition
        path-except: _test\.go$

  settings:
    errcheck:
      # Nothing useful can follow a failure to print.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]

    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTicker|NewTimer)$
          msg: the domain is pure, so time is an input
        - pattern: ^rand\.(N|Int.*|Uint.*|Float.*|ExpFloat64|NormFloat64|Perm|Shuffle|Read|Reader|Text|Prime)$
          msg: the domain is pure, so randomness is an input
        - pattern: ^uuid\.New(String|Random|UUID|V6|V7)?$
          msg: the domain is pure, so ids are an input
        - pattern: ^time\.Sleep$
          msg: tests wait on a condition

    funlen:
      lines: 70
      statements: -1

    govet:
      enable: [nilness, unusedwrite]

    nolintlint:
      require-explanation: true
      require-specific: true

    revive:
      rules:
        - name: blank-imports
        - name: context-as-argument
          arguments:
            - allowTypesBefore: "*testing.T,*testing.B,testing.TB"
        - name: context-keys-type
        - name: dot-imports
        - name: error-naming
        - name: error-return
        - name: error-strings
        - name: errorf
        - name: increment-decrement
        - name: indent-error-flow
        - name: range
        - name: receiver-naming
        - name: superfluous-else
        - name: unexported-return
        - name: unreachable-code
        - name: unused-parameter
        - name: var-declaration
        - name: var-naming

    depguard:
      rules:
        domain-has-no-io:
          files: ["${base-path}/domain/**", "!$test"]
          list-mode: lax
          allow: [net/mail, net/netip, net/url]
          deny:
            - { pkg: os, desc: the domain does no I/O }
            - { pkg: net, desc: the domain does no I/O }
            - { pkg: syscall, desc: the domain does no I/O }
            - { pkg: database, desc: the domain does no I/O }
            - { pkg: github.com/jackc, desc: the domain does no I/O }
        domain:
          files: ["${base-path}/domain/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/interlock-mq/interlock/domain
          deny: &ours
            - pkg: github.com/interlock-mq/interlock
              desc: imports point inward; .golangci.yml lists what each package may use
        eventstore:
          files: ["${base-path}/eventstore/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/interlock-mq/interlock/eventstore
          deny: *ours
        commands:
          files: ["${base-path}/commands/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/interlock-mq/interlock/commands
            - github.com/interlock-mq/interlock/domain
            - github.com/interlock-mq/interlock/eventstore
            - github.com/interlock-mq/interlock/scm$
          deny: *ours
        reactors:
          files: ["${base-path}/reactors/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/interlock-mq/interlock/reactors
            - github.com/interlock-mq/interlock/commands
            - github.com/interlock-mq/interlock/domain
            - github.com/interlock-mq/interlock/eventstore
            - github.com/interlock-mq/interlock/scm
          deny: *ours
        projections:
          files: ["${base-path}/projections/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/interlock-mq/interlock/projections
            - github.com/interlock-mq/interlock/domain
            - github.com/interlock-mq/interlock/eventstore
          deny: *ours
        scm:
          files: ["${base-path}/scm/**", "!$test", "!${base-path}/scm/**/*test/*", "!${base-path}/scm/*test/**"]
          list-mode: lax
          allow:
            - github.com/interlock-mq/interlock/scm
            - github.com/interlock-mq/interlock/domain
          deny: *ours
        graph:
          files: ["${base-path}/graph/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/interlock-mq/interlock/graph
            - github.com/interlock-mq/interlock/commands
            - github.com/interlock-mq/interlock/domain
            - github.com/interlock-mq/interlock/projections
          deny: *ours
        storage:
          files: ["${base-path}/storage/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/interlock-mq/interlock/storage
            - github.com/interlock-mq/interlock/domain
            - github.com/interlock-mq/interlock/eventstore
          deny: *ours
        migrations:
          files: ["${base-path}/migrations/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/interlock-mq/interlock/migrations
            - github.com/interlock-mq/interlock/domain
          deny: *ours
        runner:
          files: ["${base-path}/runner/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/interlock-mq/interlock/runner
            - github.com/interlock-mq/interlock/scm/git
            - github.com/interlock-mq/interlock/domain
          deny: *ours
        sim:
          files: ["${base-path}/sim/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/interlock-mq/interlock/sim
            - github.com/interlock-mq/interlock/domain
          deny: *ours
        client:
          files: ["${base-path}/client/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/interlock-mq/interlock/client
          deny: *ours
        demo:
          files: ["${base-path}/demo/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/interlock-mq/interlock/client
            - github.com/interlock-mq/interlock/domain/text
            - github.com/interlock-mq/interlock/server
          deny: *ours
        web:
          files: ["${base-path}/web/**", "!$test"]
          list-mode: lax
          deny: *ours

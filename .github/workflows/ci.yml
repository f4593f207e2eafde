name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
        with:
          # The baseline is compared with the latest release's, which takes the tags.
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      # The runner has conda, which installs Gitea.
      - run: .ci/run

  # The whole history is fetched, since the version comes from the tags and the test clones the checkout.
  install:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: make install-check PLATFORMS=linux/amd64

  # One EventStoreDB holds one log, so each package gets a job, and with it a server, of its own.
  eventstore:
    name: ${{ matrix.suite }} on EventStoreDB
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        include:
          - { suite: contract, package: ./eventstore/esdb, tests: RealServer }
          - { suite: end-to-end, package: ./e2e, tests: . }
    services:
      eventstore:
        image: eventstore/eventstore:24.10.0-bookworm-slim
        env:
          EVENTSTORE_CLUSTER_SIZE: "1"
          EVENTSTORE_INSECURE: "true"
          EVENTSTORE_RUN_PROJECTIONS: None
        ports:
          - 2113:2113
        options: >-
          --health-cmd "curl --fail --silent http://127.0.0.1:2113/health/live"
          --health-interval 5s --health-timeout 5s --health-retries 24
    env:
      INTERLOCK_TEST_ESDB_URL: esdb://127.0.0.1:2113?tls=false
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: scripts/install-dependencies git postgres git-lfs ssh sshd
      - run: go test -count=1 -timeout 40m -run '${{ matrix.tests }}' ${{ matrix.package }}

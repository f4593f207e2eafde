.DEFAULT_GOAL := build
.PHONY: fuzz test-dependencies node-packages
.PHONY: build run demo test lint generate check-generated baseline dogfood race chaos bench dist install-check release-check help
# The tests start servers, and the benchmarks want the machine to themselves.
.NOTPARALLEL:

VERSION ?= $(shell git describe --tags --match 'v[0-9]*' --always --dirty)
SOURCE_DATE_EPOCH ?= $(shell git log -1 --no-show-signature --format=%ct)

build: ## Build bin/interlock
	go build -o bin/interlock ./cmd/interlock

run: build ## Build, then serve with two local runners
	@scripts/install-dependencies git $(if $(INTERLOCK_DATABASE_URL),,postgres)
	exec bin/interlock serve --runners 2

demo: build ## Build, then show a real queue at work in a throwaway folder
	@scripts/install-dependencies git postgres
	@exec bin/interlock demo

test: test-dependencies ## Run every test, installing what they need
	go test -timeout 40m ./...

lint: node-packages ## Run go vet and golangci-lint, and lint and type-check the JavaScript
	go vet -tags dogfood,install,long ./...
	scripts/golangci-lint run ./...
	node_modules/.bin/tsc --checkJs
	node_modules/.bin/biome ci --error-on-warnings

generate: ## Regenerate the GraphQL server and client
	go generate ./...

check-generated: ## Fail if generated code is out of date or go.mod is not tidy
	scripts/check-generated

baseline: node-packages ## Record additions to the schema, the CLI, events, policy files and the Go client, and refuse a breaking change
	go test -count=1 -run TestBaseline ./internal/compat ./cmd/interlock -update-baseline

dogfood: test-dependencies ## Land, fail and block branches in a clone of this repository
	go test -tags dogfood -count=1 -timeout 45m -v -run TestDogfood ./e2e

chaos: test-dependencies ## Land changes through three replicas while all around them fails; set SEED, CHANGES and FAULTS
	go test -count=1 -timeout 4h -v -run 'TestChaos$$' ./e2e -chaos.seed=$(or $(SEED),1) -chaos.changes=$(or $(CHANGES),2000) -chaos.faults=$(or $(FAULTS),200)

bench: test-dependencies ## Run the benchmarks, one package at a time
	go test -p 1 -timeout 2h -run '^$$' -bench . -benchmem ./...

dist: ## Write the release archives and their checksums to dist/; set VERSION, and PLATFORMS such as linux/amd64
	SOURCE_DATE_EPOCH='$(SOURCE_DATE_EPOCH)' go run ./internal/dist -version '$(VERSION)' $(PLATFORMS)

install-check: dist ## Install from the archive, and with go install from a clone of HEAD, and land a change with each
	@scripts/install-dependencies git postgres bash-completion
	go test -tags install -count=1 -timeout 30m -v -run TestInstall ./internal/dist

# A simulation has one goroutine, so the race detector would only slow it.
race: test-dependencies ## Run every test, the long ones too, under the race detector
	go test -tags long -count=1 -timeout 1h ./sim/...
	go test -tags long -race -count=1 -timeout 2h $$(go list ./... | grep -v /sim)

release-check: install-check dogfood race chaos bench ## Run install-check, dogfood, race, chaos and bench

fuzz: ## Run each fuzz target for FUZZTIME, 30s unless set
	@for file in $$(git grep -l '^func Fuzz' -- '*_test.go'); do \
		for target in $$(sed -n 's/^func \(Fuzz[A-Za-z]*\).*/\1/p' $$file); do \
			go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(or $(FUZZTIME),30s) ./$$(dirname $$file) || exit; \
		done; \
	done

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "%-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

test-dependencies: node-packages
	@scripts/install-dependencies git postgres git-lfs ssh sshd chromium curl jq
	@scripts/install-gitea

node-packages:
	@scripts/install-node-packages

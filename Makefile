.DEFAULT_GOAL := help
.PHONY: help build dist test soak mutations fuzz lint tidy stack-up stack-down e2e bench chaos

PKG ?= ./...
LINT_VERSION := v2.15.0
# The repository has two Go modules: the product, and e2e.
IN_MODULES := e2e/modules.sh
STACK := deployments/stack/stack.sh
STACK_ENV := . "$(abspath $(or $(STACK_DATA),$(STACK_HOME),.stack))/env"
# SQLite's translated C would take three quarters of the tests' time under the race detector, so that one package is left out.
# Leave out no more: the linker shares generic code such as sync.Map between packages, and a copy without the detector gives false reports.
RACE_FLAGS := -race -gcflags=modernc.org/...=-d=checkptr=0 -gcflags=modernc.org/sqlite/lib=-race=false
# The race detector needs cgo, and so a C compiler.
RACE = $(shell [ "$$(go env CGO_ENABLED)" = 1 ] && command -v "$$(go env CC)" >/dev/null && echo '$(RACE_FLAGS)')

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-11s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build bin/pintuan
	go build -o bin/pintuan ./cmd/pintuan

dist: ## Build static archives and their checksums in dist/ (PLATFORMS=linux/amd64 narrows them, VERSION names them)
	@deployments/dist.sh

test: ## Run the tests that need only Go (PKG=./domain narrows them)
	$(IN_MODULES) go test -vet=off $(RACE) -- $(PKG)

soak: ## Run the simulation with 10,000 seeds (SEEDS=n for another number)
	GOGC=400 go test ./internal/simulation -run TestPromisesHoldUnderFaults -v -count 1 -timeout 0 -seeds $(or $(SEEDS),10000)

mutations: stack-up ## Put six faults into the code, one at a time, and show which tests catch each
	go build -C e2e -o ../bin/mutations ./mutations
	$(STACK_ENV) && bin/mutations

fuzz: ## Fuzz each decoder (FUZZTIME=20s each)
	for target in broker:Command broker:Event broker/kafka/internal/group:Batch; do \
		go test ./$${target%:*} -run '^$$' -fuzz "^FuzzDecode$${target#*:}\$$" -fuzztime $(or $(FUZZTIME),20s) -parallel 1 || exit; done

lint: bin/.golangci-lint-$(LINT_VERSION) ## Run golangci-lint, installing it on first use
	$(IN_MODULES) "$(CURDIR)/bin/golangci-lint" run --build-tags e2e -- $(PKG)

tidy: ## Tidy go.mod and e2e/go.mod, after a change of dependencies
	go mod tidy
	go mod tidy -C e2e

bin/.golangci-lint-$(LINT_VERSION):
	GOBIN="$(CURDIR)/bin" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
	touch $@

stack-up: ## Start MySQL, RabbitMQ, Kafka, Redis and RocketMQ under .stack/, installing them on first use
	@$(STACK) up

stack-down: ## Stop those servers, keeping their data
	@$(STACK) down

e2e: stack-up ## Run the tests that need the real servers (PKG narrows them, RUN=pattern too)
	$(STACK_ENV) && e2e/run.sh "$(RUN)" $(PKG)

bench: stack-up ## Run the benchmarks (ONLY=names picks some, OUT=file saves the figures, ARGS=--help lists the flags)
	go build -C e2e -o ../bin/benchmarks ./bench
	$(STACK_ENV) && bin/benchmarks $(if $(ONLY),--only "$(ONLY)") $(if $(OUT),--out "$(OUT)") $(ARGS)

chaos: ## Run 1,000,000 commands through 200 faults on a private stack (ARGS=--help lists the flags)
	go build -C e2e -o ../bin/chaos ./chaos/cmd
	bin/chaos $(ARGS)

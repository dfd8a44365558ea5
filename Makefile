# docs/development.md describes these targets. PKG and FLAGS narrow a test run:
#   make test-real PKG=./internal/store FLAGS='-run Commit -v'
PKG ?= ./...
FLAGS ?=
SEED ?= 1
BENCH ?= $(basename $(notdir $(shell grep -l __main__ bench/*.py)))

VENV := .cache/venv
TOOLS := .cache/tools
GOLANGCI_LINT := 2.16.0

.PHONY: build test services test-real faults scale soak release lint generate bench

build:
	CGO_ENABLED=0 go build -trimpath -o bin/ ./cmd/...

test:
	go test $(FLAGS) $(PKG)

services:
	scripts/services status 2>/dev/null || scripts/services up

test-real: services
	FOLDIN_TEST_REAL=1 go test -count=1 $(FLAGS) $(PKG)

SUITE = FOLDIN_TEST_REAL=1 go test -tags faults -count=1 -timeout 60m -v ./test/faults -seed $(SEED)

faults: services
	$(SUITE) $(FLAGS)

scale: services
	$(SUITE) -run '^$$' -bench Scale -benchtime 1x $(FLAGS)

soak: services
	$(SUITE) -run '^$$' -bench Soak -benchtime 1x $(FLAGS)

release:
	scripts/release $(PLATFORMS)

lint: $(TOOLS)/bin/golangci-lint $(VENV)/installed
	go vet -tags faults ./...
	go run ./scripts/layers
	$(TOOLS)/bin/golangci-lint run
	$(VENV)/bin/ruff check bench
	$(VENV)/bin/ruff format --diff bench
	cd bench && ../$(VENV)/bin/mypy .
	shellcheck scripts/services scripts/release scripts/arm .ci/run

generate:
	go generate ./...

bench: build $(VENV)/installed
	set -e; for name in $(BENCH); do $(VENV)/bin/python bench/$$name.py $(FLAGS); done

$(VENV)/installed: bench/requirements.txt
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	touch $@

$(TOOLS)/bin/golangci-lint:
	GOBIN=$(CURDIR)/$(TOOLS)/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_LINT)

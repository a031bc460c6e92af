VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
TARGETS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
PYTHON_FILES = $(shell git ls-files '*.py')
SHELL_FILES = .ci/run $(shell git ls-files '*.sh')

# The recipe reads the vault from the environment, so that neither make nor
# the shell takes a space, a quote or a $ in its path for syntax.
unexport VAULT
run: export SOMORA_RUN_VAULT := $(value VAULT)

.PHONY: build run test race lint cross dist fuzz vuln

build:
	CGO_ENABLED=0 go build -ldflags '-X main.version=$(VERSION)' -o bin/somora ./cmd/somora

# Without VAULT, a copy of the sample is served from a home of its own.
run: build
	@if [ -n "$$SOMORA_RUN_VAULT" ]; then exec bin/somora serve --vault "$$SOMORA_RUN_VAULT"; fi; \
	if [ ! -d .cache/sample/vault ]; then mkdir -p .cache/sample && cp -R templates/sample .cache/sample/vault || exit; fi; \
	if [ ! -d .cache/sample/home ]; then mkdir .cache/sample/home && echo 'server: {port: 0}' > .cache/sample/home/config.yaml || exit; fi; \
	SOMORA_HOME="$$PWD/.cache/sample/home" exec bin/somora serve --vault .cache/sample/vault

# Property tests repeat unless asked not to: make test RAPID_SEED=0 RAPID_CHECKS=5000
export RAPID_SEED ?= 1

# Caching a result would cost more than running the tests that touch many files.
test:
	CGO_ENABLED=0 go test -count=1 $(TESTFLAGS) ./...

# The packages whose parts run side by side. The race detector needs a C compiler.
CONCURRENT = ./vault ./watch ./recall ./inbox ./inbox/review ./inbox/routine ./inbox/work ./agents ./agents/gate \
	./agents/team ./agents/tool/mcp ./agents/tool/shell ./dreams ./cmd/somora/internal/service

race:
	CGO_ENABLED=1 RAPID_CHECKS=5 GORACE=atexit_sleep_ms=0 go test -race -count=1 -skip 'TestAWeek|TestAClockThatJumps' $(TESTFLAGS) $(CONCURRENT)

# Needs golangci-lint, shellcheck and the packages of .ci/requirements.txt.
lint:
	CGO_ENABLED=0 golangci-lint run ./...
	ruff check --no-cache $(PYTHON_FILES)
	ruff format --no-cache --check $(PYTHON_FILES)
	mypy --strict --cache-dir .cache/mypy $(PYTHON_FILES)
	shellcheck $(SHELL_FILES)

# Only checks that the code compiles, so it skips optimising.
cross:
	@for target in $(TARGETS); do \
		echo "compiling for $$target"; \
		CGO_ENABLED=0 GOOS=$${target%/*} GOARCH=$${target#*/} go build -gcflags='all=-N -l -dwarf=false' -o /dev/null ./cmd/somora || exit; \
	done

# Releases are built with a Go whose standard library has no known
# vulnerability. The go command fetches it, as it does a module.
RELEASE_GO ?= go1.27.3

dist:
	GOTOOLCHAIN=$(RELEASE_GO) go run ./cmd/somora-dist '$(VERSION)' bin/dist $(TARGETS)

# VULNDB may also be a file:// address of a copy of the database.
VULNDB ?= https://vuln.go.dev

vuln:
	GOTOOLCHAIN=$(RELEASE_GO) CGO_ENABLED=0 go run golang.org/x/vuln/cmd/govulncheck@v1.11.0 -db '$(VULNDB)' ./cmd/somora

# `make test` runs only the seeds of each target.
FUZZTIME ?= 20s

fuzz:
	@git grep -oE '^func Fuzz[A-Za-z0-9_]*' -- '*_test.go' | while IFS=': ' read -r file _ target; do \
		echo "$$target in $$file"; \
		CGO_ENABLED=0 go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) "./$${file%/*}" || exit; \
	done

-include cmd/somora-bench/bench.mk
-include cmd/somora/internal/web/web.mk

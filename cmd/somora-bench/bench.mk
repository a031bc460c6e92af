# The benchmarks; docs/benchmarks.md gives the method. BENCHFLAGS passes flags on.

PYTHON ?= python3
BENCH_REQUIREMENTS = cmd/somora-bench/baseline/requirements.txt

# As in `make run`, the vault's path travels in the environment and stays text.
bench bench-features: export SOMORA_BENCH_VAULT := $(value VAULT)

.PHONY: bench bench-features quality peer bin/somora-bench

bench: build bin/somora-bench .cache/bench/installed
	@test -n "$$SOMORA_BENCH_VAULT" || { echo 'usage: make bench VAULT=folder-or-archive' >&2; exit 2; }
	@bin/somora-bench speed $(BENCHFLAGS) -- "$$SOMORA_BENCH_VAULT"

bench-features: build bin/somora-bench
	@test -n "$$SOMORA_BENCH_VAULT" || { echo 'usage: make bench-features VAULT=folder-or-archive' >&2; exit 2; }
	@bin/somora-bench features $(BENCHFLAGS) -- "$$SOMORA_BENCH_VAULT"

# SETS is read by the shell, so it may hold patterns and quoted paths.
quality: build bin/somora-bench
	@$(if $(SETS),,echo 'usage: make quality SETS="archives or folders"' >&2; exit 2)
	@bin/somora-bench quality $(BENCHFLAGS) -- $(SETS)

peer: build bin/somora-bench
	@$(if $(SETS),,echo 'usage: make peer SETS="archives or folders" [BENCHFLAGS="--qmd program"]' >&2; exit 2)
	@bin/somora-bench peer $(BENCHFLAGS) -- $(SETS)

bin/somora-bench:
	CGO_ENABLED=0 go build -o $@ ./cmd/somora-bench

.cache/bench/installed: $(BENCH_REQUIREMENTS)
	$(PYTHON) -m venv .cache/bench
	.cache/bench/bin/pip install --quiet --disable-pip-version-check -r $(BENCH_REQUIREMENTS)
	touch $@

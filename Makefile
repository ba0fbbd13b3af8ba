PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python .venv -c constraints.txt

QUICK := $() and not exhaustive

.PHONY: demo test test-all live lint bench

demo: .venv/.demo
	@$(BIN)/eitherway demo

# Compiled once here, as hundreds of tests start a process and some machines cache no bytecode.
# Five workers, as many tests mostly wait. Files start in order, so that the apps' few,
# slow browser tests do not come last. BLAS's idle threads would spin on the other workers' cores.
test: .venv/.dev
	$(BIN)/python -m compileall -q src tests/support
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -m 'not alone and not live$(QUICK)' -n 5 --dist loadfile --no-loadscope-reorder
	$(WAIT_FOR_QUIET)
	$(BIN)/pytest -m 'alone and not live'

test-all:
	$(MAKE) test QUICK=

live: .venv/.dev
	$(BIN)/pytest -m live

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.dev
	$(BIN)/python -m benchmarks.speed
	$(BIN)/python -m benchmarks.overhead
	$(BIN)/python -m benchmarks.peers
	$(BIN)/python -m benchmarks.soak
	$(BIN)/python -m benchmarks.scale
	$(BIN)/python -m benchmarks.apps
	$(BIN)/python -m benchmarks.simulations

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt uv

# The embedded model has no wheel for some platforms. The demo then runs on its rules.
.venv/.demo: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) -e '.[coach,compose,learn,local,modgen]' \
		|| $(INSTALL) -e '.[coach,compose,modgen]'
	@touch $@

.venv/.dev: .venv/.demo
	$(INSTALL) -e '.[learn,parquet,postgres,pydantic-ai,serve]' --group dev
	@touch $@

# Every target sets up .venv by itself.
PYTHON ?= python3
BIN := .venv/bin
BENCHLIB := $(BIN)/benchlib
READY := .venv/.ready
APPS := flask express gin django fastapi

.DEFAULT_GOAL := help

help: ## List the targets
	@awk -F':.*## ' '/^[a-z0-9-]+:.*## / {printf "  %-26s %s\n", $$1, $$2}' Makefile

setup: $(READY) ## Create .venv, with uv if it is there

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "benchlib needs Python 3.11 or later; set PYTHON")'
	@if command -v uv >/dev/null; then \
		uv venv -q --allow-existing --python $(PYTHON) .venv && \
		uv pip install -q --python .venv --compile-bytecode -c constraints.txt -e '.[dev,dask]'; \
	else \
		$(PYTHON) -m venv .venv && $(BIN)/python -m pip install -q -c constraints.txt -e '.[dev,dask]'; \
	fi
	@$(BIN)/python -m compileall -q benchlib
	@touch $@

report: $(READY) ## Build reports/index.html; LANGS="go python" or LANGS=all adds language pages
	$(BENCHLIB) report $(foreach language,$(LANGS),--language $(language))

lab: $(READY) ## Open the notebooks in JupyterLab
	PATH="$(abspath $(BIN)):$$PATH" $(BIN)/jupyter lab --allow-root notebooks

notebooks: $(READY) ## Execute the notebooks in place, after a change to their numbers
	PATH="$(abspath $(BIN)):$$PATH" $(BIN)/python -m tests.tools.execute_notebooks

docs: $(READY) ## Write docs/api.md from the docstrings
	$(BIN)/python -m tests.tools.api_docs

test: $(READY) ## Run pytest and strict nbval
	$(BIN)/pytest -q -n 2 --dist loadfile
	$(MAKE) --no-print-directory test-notebooks

test-notebooks: $(READY) ## Run strict nbval alone
	$(BIN)/pytest -q -n 2 --dist loadscope --nbval --nbval-current-env notebooks

lint: $(READY) ## Run ruff, mypy and the import-direction check
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

gate: $(READY) ## Hold the recorded runs against definitions/floors.yaml
	$(BENCHLIB) score --floors definitions/floors.yaml

drift-gate: $(READY) ## Record the installed ruff afresh against its recording; or compare BASELINE and CANDIDATE
ifneq ($(BASELINE)$(CANDIDATE),)
	$(BENCHLIB) compare "$(BASELINE)" "$(CANDIDATE)"
else
	out=$$(mktemp -d) && trap 'rm -r "$$out"' EXIT && \
		$(BENCHLIB) record ruff --out "$$out" --against fixtures/runs/ruff-0.17.8.jsonl
endif

validate: $(READY) ## Lint the corpus, the definitions and the recordings
	$(BENCHLIB) validate --strict

test-agent-benchmark: $(READY) ## Layers 1 to 3
	$(BENCHLIB) check

test-agent-parsing test-agent-quality test-agent-handoff: $(READY)
	$(BENCHLIB) check --layer $(@:test-agent-%=%)
test-agent-parsing: ## Layer 1
test-agent-quality: ## Layer 2
test-agent-handoff: ## Layer 3

test-agent-benchmark-e2e: $(READY) ## Layers 1 to 4; ARGS="--docker --require-targets" starts VAmPI too
	$(BENCHLIB) check --layer parsing --layer quality --layer handoff --layer e2e $(ARGS)

benchmark-agent-generate: $(READY) ## Write the fixtures with your agent; FORCE=1 replaces fresh ones
	$(BENCHLIB) generate $(if $(FORCE),--force) $(ARGS)

apps-up: $(READY) ## Start the five stubs in Docker
	$(BENCHLIB) apps up $(APPS)

apps-down: $(READY) ## Stop the stubs and VAmPI
	$(BENCHLIB) apps down

vampi-up: $(READY) ## Start VAmPI in Docker
	$(BENCHLIB) apps up vampi

vampi-status: $(READY) ## Show VAmPI's state and port
	$(BENCHLIB) apps status vampi

test-docker: $(READY) ## Build, start, scan and remove the flask stub on a real engine
	tests/live/with_engine.sh $(BIN)/pytest -q -m docker tests/live

test-browser: $(READY) ## Open every page, and drive the widgets, in Chromium
	$(BIN)/pytest -q -m browser

test-agents: $(READY) .tools/agents/node_modules ## Run codex, gemini and opencode against a mock model, with no network
	$(BIN)/pytest -q -m agents tests/agents

.tools/agents/node_modules: tests/agents/package.json
	mkdir -p .tools/agents && cp $< .tools/agents/
	npm install --prefix .tools/agents --silent --no-package-lock --no-audit --no-fund
	@touch $@

test-install: $(READY) ## Install from a wheel and from git, and run outside the checkout
	$(BIN)/pytest -q -m install

corpus-check: $(READY) tests/corpus/node_modules ## Compile every case and run the proofs; takes LANGS
	$(BIN)/python -m tests.corpus.check $(filter-out all,$(LANGS))

tests/corpus/node_modules: tests/corpus/package.json
	cd tests/corpus && npm install --silent --no-package-lock --no-audit --no-fund --ignore-scripts
	@touch $@

simulate: $(READY) ## Measure the error rates and the power of the gates and the estimates
	$(BIN)/python -m tests.tools.simulate
	$(BIN)/python -m tests.tools.simulate_watch
	$(BIN)/python -m tests.tools.simulate_against
	$(BIN)/python -m tests.tools.simulate_audit
	$(BIN)/python -m tests.tools.gauntlet
	$(BIN)/python -m tests.tools.simulate_choose

bench: $(READY) ## Measure the speed ratios
	$(BIN)/python -m tests.tools.bench $(ARGS)

.PHONY: $(shell grep -oE "^[a-z0-9-]+:" Makefile | tr -d :)

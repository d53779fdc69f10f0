# Each target sets up what it needs in .venv and .tools. PYTHON=PATH chooses the interpreter for a new .venv.

BIN := .venv/bin
PACKAGES := $(wildcard src/gatewright/*/)
RIVALS := fastmcp mcp-proxy model-context-protocol-gateway
COMPILE_LOCK := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-annotate \
	--custom-compile-command "make lock"
# The images run on Linux alone, and take each version from the lock that the tests ran with.
IMAGE_LOCK := $(BIN)/uv pip compile --quiet --python-platform x86_64-manylinux_2_36 --python-version 3.12 \
	--no-annotate --custom-compile-command "make lock" --constraint requirements/dev.txt \
	pyproject.toml requirements/image.in

.PHONY: help install demo test lint image programs bench fuzz lock clean

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / {printf "make %-9s %s\n", $$1, $$2}' Makefile

# Compiling here keeps start-up fast where Python may not write bytecode itself.
install: .venv/.project ## Install Gatewright and its development tools into .venv
	@$(BIN)/python -m compileall -q src $(PACKAGES)

demo: install ## Show a real session, end to end
	@$(BIN)/gatewright demo

# With bytecode, pytest rewrites each test's assertions once, and not in every worker of every run.
test: install ## Run the tests; ARGS goes to pytest
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest --numprocesses auto --maxprocesses 8 --dist worksteal $(ARGS)

lint: install ## Check style, types and imports
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

image: install ## Build the CPU image on a base made from this machine, and try it (Linux, podman)
	$(BIN)/pytest tests/docker/image_trial.py $(ARGS)

programs: .tools/npm/.installed .tools/kubernetes-validate/.locked ## Install programs that tests drive (Node 22.19+)

bench: install $(RIVALS:%=.tools/%/.locked) ## Measure the gateway beside other proxies; ARGS goes to the script
	@$(BIN)/python benchmarks/latency.py $(ARGS)

fuzz: install .tools/atheris/.installed ## Fuzz each parser for a minute; ARGS="shell sql --seconds 600" chooses
	@PYTHONPATH=.tools/atheris:tests $(BIN)/python -m fuzz $(ARGS)

lock: .venv/.locked ## Pin dependencies after editing pyproject.toml; ARGS=--upgrade moves existing pins
	$(COMPILE_LOCK) $(ARGS) --extra dev pyproject.toml --output-file requirements/dev.txt
	$(IMAGE_LOCK) $(ARGS) --output-file requirements/image.txt
	$(IMAGE_LOCK) $(ARGS) --extra gpu --no-emit-package onnxruntime --output-file requirements/image-gpu.txt
	for tool in $(RIVALS) atheris kubernetes-validate; do \
		echo $$tool | $(COMPILE_LOCK) $(ARGS) - --output-file requirements/$$tool.txt || exit; \
	done

clean: ## Remove .venv and .tools
	rm -rf .venv .tools

.venv/.locked: requirements/dev.txt
	@python3 scripts/bootstrap.py .venv $< $(PYTHON)
	@touch $@

.venv/.project: pyproject.toml .venv/.locked
	@$(BIN)/python -m pip install --quiet --no-index --no-build-isolation --editable ".[dev]" || \
		{ echo "If pyproject.toml asks for something that is not pinned, run: make lock" >&2; exit 1; }
	@touch $@

.tools/%/.locked: requirements/%.txt
	@python3 scripts/bootstrap.py $(@D) $< $(PYTHON)
	@touch $@

# Apart from .venv, as it has no wheel for some platforms.
.tools/atheris/.installed: requirements/atheris.txt .venv/.locked
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check --upgrade --target $(@D) --requirement $<
	@touch $@

.tools/npm/.installed: requirements/package.json
	mkdir -p $(@D)
	cp $< $(@D)
	PATH="$(CURDIR)/.tools/node/bin:$$PATH" \
		npm install --prefix $(@D) --engine-strict --ignore-scripts --no-audit --no-fund
	@touch $@

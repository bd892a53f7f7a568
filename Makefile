PYTHON ?= python3
BIN := .venv/bin
# With UV=uv, or its path, installing takes a fraction of pip's time. It does not read pip's settings.
install_in = $(if $(UV),$(UV) pip install --quiet --python $(1),$(1)/bin/python -m pip install --quiet)

.PHONY: demo install dev test simulations lint requirements

demo: install  ## Fill the workspace with the demo runs and open the dashboard. ARGS="--port 8600" passes options.
	$(BIN)/capbench demo $(ARGS)

install: .venv/.installed  ## Create .venv with the capbench command.

dev: .venv/.dev .venv/identity/.installed  ## Add the test and lint tools.

test: dev  ## Run the tests, and list the slowest. Those that need a browser, a model or public data skip without it.
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal --durations 15 $(ARGS)

simulations: dev  ## Measure the error rates of the statistics. Run this after a change to stats/ or analysis/.
	$(BIN)/pytest -s -m simulation $(ARGS)

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

requirements: install  ## Pin pyproject.toml's dependencies, with hashes, for every platform.
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --generate-hashes --no-annotate \
		--custom-compile-command "make requirements" pyproject.toml -o requirements.txt

.venv/.installed: pyproject.toml requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(call install_in,.venv) --require-hashes -r requirements.txt
	$(call install_in,.venv) --no-deps -e .
	@touch $@

.venv/.dev: .venv/.installed
	$(call install_in,.venv) -e ".[dev]"
	@touch $@

# The sign-in provider for tests and local trials. It needs an older Authlib than the app does, so it lives apart.
.venv/identity/.installed:
	$(PYTHON) -m venv .venv/identity
	$(call install_in,.venv/identity) oidc-provider-mock "authlib<1.7"
	@touch $@

PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --no-compile $(PINS) --editable
PYTEST := $(BIN)/pytest -q -n auto --dist loadgroup
# The references were recorded with the managed R.
unexport R_HOME
# Packages are installed uncompiled, so without this every process would compile them again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo demo-r test test-r test-lowest references lint docs notebooks bench parity r r-for-tests

demo: $(VENV)/.extra-r
	@$(BIN)/python examples/demo.py

demo-r: r
	@$(BIN)/python examples/demo.py --confirm

test: $(VENV)/.extra-test
	$(PYTEST)

test-r: r-for-tests $(VENV)/.extra-test
	$(PYTEST) --r=check

# The same tests, on the oldest release of each dependency that pyproject.toml allows.
test-lowest:
	mkdir -p build
	$(PYTHON) tests/lowest_dependencies.py > build/lowest.txt
	NUMBA_CACHE_DIR=$(CURDIR)/build/lowest/compiled $(MAKE) test VENV=build/lowest PINS='-c build/lowest.txt'

references: r-for-tests $(VENV)/.extra-test
	$(PYTEST) --r=record

lint: $(VENV)/.extra-test $(VENV)/.extra-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

docs: $(VENV)/.extra-docs
	$(BIN)/mkdocs build --strict

# `make notebooks STORE=1` saves the new outputs.
notebooks: r $(VENV)/.extra-docs
	$(BIN)/python notebooks/run.py $(if $(STORE),--store)

# `make bench ONLY=correlation` runs one family.
bench: r-for-tests $(VENV)/.extra-test
	$(BIN)/python -m benchmarks $(ONLY)

# `make parity ONLY=rpart` runs one R package, or one family of the map.
parity: r-for-tests $(VENV)/.extra-test
	$(BIN)/python -m r_compat parity $(ONLY)

r: $(VENV)/.extra-r
	@$(BIN)/python -m r_compat setup

r-for-tests: $(VENV)/.extra-r
	@$(BIN)/python -m r_compat setup --file tests/r-packages.txt

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

# Each target installs only the extra that it needs.
$(VENV)/.extra-%: pyproject.toml | $(BIN)/python
	$(INSTALL) '.[$*]'
	@touch $@

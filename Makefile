PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
READY := $(VENV)/.installed $(VENV)/.kernels
PYTEST := $(BIN)/pytest -q -n auto --dist loadgroup

.PHONY: demo demo-r test test-r references lint docs notebooks bench r

demo: $(READY)
	@$(BIN)/python examples/demo.py

demo-r: r
	@$(BIN)/python examples/demo.py --confirm

test: $(READY)
	$(PYTEST)

test-r: r
	$(PYTEST) --r=check

references: r
	$(PYTEST) --r=record

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

docs: $(VENV)/.docs
	$(BIN)/mkdocs build --strict

# `make notebooks STORE=1` saves the new outputs.
notebooks: r $(VENV)/.docs
	$(BIN)/python notebooks/run.py $(if $(STORE),--store)

# `make bench ONLY=correlation` runs one family.
bench: r
	$(BIN)/python -m benchmarks $(ONLY)

r: $(READY)
	@$(BIN)/python -m r_compat setup

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable '.[test,lint]'
	@touch $@

$(VENV)/.docs: $(VENV)/.installed
	$(BIN)/python -m pip install --quiet --editable '.[docs]'
	@touch $@

# numba notices a change to a kernel's own file, but not to the kernels that it calls.
$(VENV)/.kernels: $(shell find statmine -name '*.py') | $(VENV)/.installed
	@find statmine -name '*.nb[ic]' -delete
	@touch $@

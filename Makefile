PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
READY := $(VENV)/.installed $(VENV)/.kernels
PYTEST := $(BIN)/pytest -q -n auto --dist loadgroup

.PHONY: demo demo-r test test-r references lint bench r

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

# `make bench ONLY=correlation` runs one family.
bench: r
	$(BIN)/python -m benchmarks $(ONLY)

r: $(READY)
	@$(BIN)/python -m r_compat setup

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable '.[test,lint]'
	@touch $@

# numba notices a change to a kernel's own file, but not to the kernels that it calls.
$(VENV)/.kernels: $(shell find statmine -name '*.py') | $(VENV)/.installed
	@find statmine -name '*.nb[ic]' -delete
	@touch $@

# Each target sets up what it needs in $(VENV). Only Python 3.10+ and make are required.
PYTHON ?= python3
VENV ?= .venv
PADDLE ?= paddlepaddle
DATA ?= benchmarks/data
BIN := $(VENV)/bin

.PHONY: demo test test-windows lint bench

demo: $(VENV)/.base
	$(BIN)/paddle-readers train mnist

test: $(VENV)/.test
	$(BIN)/python -m pytest $(ARGS)

test-windows:
	.ci/windows -m pytest -m "not slow" $(ARGS)

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.test
	$(BIN)/python -m benchmarks $(DATA) $(ARGS)

$(VENV)/.base: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet $(PADDLE) --editable .
	touch $@

$(VENV)/.test $(VENV)/.lint: $(VENV)/.%: $(VENV)/.base
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@

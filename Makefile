# Each target sets up what it needs in $(VENV). Only Python 3.10+ and make are required.
PYTHON ?= python3
VENV ?= .venv
PADDLE ?= paddlepaddle
DATA ?= benchmarks/data
PYTHON310 ?= python3.10
OLDEST ?= .venv-oldest
BIN := $(VENV)/bin
PYTEST := -m pytest --numprocesses auto --maxprocesses 4 --dist worksteal

.PHONY: demo test test-oldest test-windows lint bench

demo: $(VENV)/.base
	$(BIN)/paddle-readers train mnist

test: $(VENV)/.test
	$(BIN)/python $(PYTEST) $(ARGS)

test-oldest: $(OLDEST)/.oldest
	$(OLDEST)/bin/python $(PYTEST) $(ARGS)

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

# The test tools are chosen to fit the lower bounds. Albumentations asks for a later numpy and OpenCV, so these go back last.
# A later pyparsing warns about the old matplotlib's calls, and some tests allow no warning.
$(OLDEST)/.oldest: UV = UV_PYTHON=$(OLDEST) $(OLDEST)/bin/uv --quiet pip
$(OLDEST)/.oldest: pyproject.toml
	$(PYTHON310) -m venv --clear $(OLDEST)
	$(OLDEST)/bin/python -m pip install --quiet uv
	$(UV) compile pyproject.toml --extra cpu --no-deps --resolution lowest-direct --output-file $(OLDEST)/exact.txt
	sed -e '/^opencv/d' -e 's/^numpy==/numpy~=/' $(OLDEST)/exact.txt > $(OLDEST)/near.txt
	$(UV) install --compile-bytecode --editable ".[cpu,test]" "pyparsing<3.3" --constraint $(OLDEST)/near.txt
	$(UV) install --compile-bytecode --no-deps --requirement $(OLDEST)/exact.txt
	touch $@

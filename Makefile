PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-all lint bench

demo: $(VENV)/installed
	$(BIN)/playout run examples/stickers.py:fill_album STICKERS=30,50,70 -n 200k --seed 1 --out runs/stickers
	$(BIN)/playout run pig bot=timid,brave,hold:20 -n 1M --seed 1 --out runs/pig

test: $(VENV)/installed-test
	$(BIN)/pytest -q -n auto --maxprocesses 4 -m "not slow"

test-all: $(VENV)/installed-test
	$(BIN)/pytest -q -n auto --maxprocesses 4

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/installed-bench
	$(BIN)/python -m benchmarks $(SUITES)

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	touch $@

$(VENV)/installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[$*]"
	touch $@

# Each target does the set-up that it needs. They take only Python 3.11 or later, and make.

PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed
# Static tools cannot see pyproject.toml's package-dir mapping, so links show them the installed layout.
LINKS := $(addprefix assay/,calibration flows schemas tasks)
DEMO := ASSAY_HOME=.demo $(BIN)/assay

.PHONY: setup demo test test-slow test-docs test-package test-scale test-live lint format schemas constraints

setup: $(INSTALLED) | $(LINKS)

demo: setup
	$(DEMO) ask --from examples/notes --sources library "Does next sentence prediction help BERT pre-training?"
	$(DEMO) check --file examples/claims.txt --sources library

test: setup
	$(BIN)/pytest

test-slow: setup
	$(BIN)/pytest -m slow

test-docs: setup
	$(BIN)/pytest -m docs tests/package

# Installs from a wheel and from git, and runs each away from this checkout.
test-package: setup
	$(BIN)/pytest -m package tests/package

# Starts PostgreSQL (apt-get install postgresql), Chroma, a Prefect server and two workers, all on loopback.
test-scale: setup
	$(BIN)/python -m tests.scale

# Reaches the real services, and spends a few cents if ANTHROPIC_API_KEY is set.
test-live: setup
	$(BIN)/pytest live_tests

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --explicit-package-bases assay benchmarks
	$(BIN)/lint-imports

format: setup
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

schemas: setup
	$(BIN)/python -m assay.schemas docs/schemas

# Pins what .venv holds, so install a new or newer dependency there first.
constraints:
	$(BIN)/python scripts/pin.py

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Assay needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(INSTALLED): pyproject.toml constraints.txt | $(BIN)/pip
	sh scripts/install-cpu-torch.sh $(BIN)/pip constraints.txt
	$(BIN)/pip install --constraint constraints.txt --editable '.[dev,postgres]'
	touch $@

$(LINKS):
	ln -s ../$(@F) $@

PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-install

demo: .venv/installed
	$(BIN)/python examples/demo.py

test: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest

test-install: .venv/installed
	PYTHON=$(PYTHON) tests/install.sh

.venv/installed: setup.cfg requirements-dev.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements-dev.txt --editable .
	touch $@

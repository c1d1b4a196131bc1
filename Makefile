PYTHON ?= python3
CHECKPOINT ?= runs/eco-camrest
BIN := .venv/bin
# pip skips compiling, since few of the installed files are imported. Those few must be cached.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: benchmark demo test test-install

demo: .venv/installed
	$(BIN)/python examples/demo.py

test: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

test-install: .venv/installed
	PYTHON=$(PYTHON) tests/install.sh

# xgrammar would bring Triton, which only a GPU needs.
benchmark: .venv/installed
	$(BIN)/pip install --quiet --no-deps apache-tvm-ffi==0.1.16 xgrammar==0.2.9
	$(BIN)/pip install --quiet llguidance==1.9.1 marisa-trie==1.4.2 matplotlib==3.11.2
	$(BIN)/python benchmarks/speed/run.py $(CHECKPOINT) $(OPTIONS)

.venv/installed: setup.cfg requirements-dev.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --requirement requirements-dev.txt --editable .
	touch $@

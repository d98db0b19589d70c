PYTHON ?= python3
# Where torch comes from, e.g. https://download.pytorch.org/whl/cpu for its build without CUDA.
TORCH_INDEX ?=
BIN := .venv/bin

.PHONY: demo test lint docs install

demo: install
	$(BIN)/zslearn demo

test: install
	OMP_NUM_THREADS=1 $(BIN)/pytest -q --numprocesses auto --maxprocesses 4

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: install
	$(BIN)/mkdocs build --quiet

install: .venv/installed

# torch goes first, so that no other package pulls in a different build of it.
.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt $(TORCH_INDEX:%=--index-url %) torch
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

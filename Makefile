PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test

run: .venv/.app
	$(BIN)/onepix app $(ARGS)

test: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses 2 --dist worksteal $(ARGS)

.venv/.app: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -e .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -e ".[dev]"
	touch $@ .venv/.app

$(BIN)/pip:
	$(PYTHON) -m venv .venv

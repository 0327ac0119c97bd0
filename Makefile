PYTHON ?= python3
BIN := .venv/bin
# Python must keep the bytecode that the install below leaves to it.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test

run: .venv/.app
	$(BIN)/onepix app $(ARGS)

# One worker more than CI has cores, since browser tests often wait.
test: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 3 --dist worksteal $(ARGS)

.venv/.app: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -e .
	touch $@

# Most of the modules that pip would compile are never imported.
.venv/.dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --no-compile -e ".[dev]"
	touch $@ .venv/.app

$(BIN)/pip:
	$(PYTHON) -m venv .venv

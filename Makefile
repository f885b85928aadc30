PYTHON ?= python3
BIN := .venv/bin
STAMP := .venv/installed

.PHONY: install demo test bench train-gisr train-gisr-fast

install: $(STAMP)

$(STAMP): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

demo: $(STAMP)
	$(BIN)/python -m dem_sr.training.demo

test: $(STAMP)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

bench: $(STAMP)
	$(BIN)/python -m pip install --quiet --editable ".[bench]"
	for script in benchmarks/bench_*.py; do $(BIN)/python $$script $(DATA) || exit; done

train-gisr train-gisr-fast: train-%: $(STAMP)
	$(BIN)/python -m dem_sr fit -c $*.yaml $(if $(DATA),--data.root "$(DATA)") $(ARGS)

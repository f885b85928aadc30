PYTHON ?= python3
BIN := .venv/bin
STAMP := .venv/installed

TRAIN := $(addprefix train-,gisr gisr-fast gisr-points cedgan srcnn srresnet tfasr)

.PHONY: install demo test lint pytest bench dashboard sweep $(TRAIN)

install: $(STAMP)

$(STAMP): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-compile --editable ".[dev]"
	touch $@

demo: $(STAMP)
	$(BIN)/python -m dem_sr.training.demo

test: lint pytest

lint: $(STAMP)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

pytest: $(STAMP)
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder $(ARGS)

bench: $(STAMP)
	$(BIN)/python -m pip install --quiet --editable ".[bench]"
	for script in benchmarks/bench_*.py; do $(BIN)/python $$script $(DATA) || exit; done

$(TRAIN): train-%: $(STAMP)
	$(BIN)/python -m dem_sr fit -c $*.yaml $(if $(DATA),--data.root "$(DATA)") $(ARGS)

dashboard: $(STAMP)
	$(BIN)/python -m dem_sr.training.dashboard

sweep: $(STAMP)
	$(BIN)/python -m dem_sr study gisr --only alpha-beta $(if $(DATA),--data "$(DATA)") $(ARGS)

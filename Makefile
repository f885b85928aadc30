VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
BIN := .venv/bin
STAMP := .venv/installed
INSTALL ?= $(BIN)/python -m pip install --quiet --no-compile

# The install compiles nothing, so without cached bytecode each process would compile torch anew.
unexport PYTHONDONTWRITEBYTECODE

TRAIN := $(addprefix train-,gisr gisr-fast gisr-points cedgan srcnn srresnet tfasr)

.PHONY: install demo test lint pytest bench dashboard sweep $(TRAIN)

install: $(STAMP)

$(STAMP): pyproject.toml .python-version
	@$(PYTHON) -c "" 2>/dev/null || { echo "error: this needs Python $(VERSION). Get it from python.org, or with: uv python install $(VERSION)" >&2; exit 1; }
	$(BIN)/python -V 2>/dev/null | grep -qF " $(VERSION)." || $(PYTHON) -m venv --clear .venv
	$(INSTALL) --editable ".[dev]"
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
	$(INSTALL) --editable ".[bench]"
	for script in benchmarks/bench_*.py; do $(BIN)/python $$script $(DATA) || exit; done

$(TRAIN): train-%: $(STAMP)
	$(BIN)/python -m dem_sr fit -c $*.yaml $(if $(DATA),--data.root "$(DATA)") $(ARGS)

dashboard: $(STAMP)
	$(BIN)/python -m dem_sr.training.dashboard

sweep: $(STAMP)
	$(BIN)/python -m dem_sr study gisr --only alpha-beta $(if $(DATA),--data "$(DATA)") $(ARGS)

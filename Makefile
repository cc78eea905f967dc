# Each target sets up what it needs in .venv.
PYTHON ?= python3
VENV ?= .venv
DATA ?= ../shared/data
BIN = $(VENV)/bin
BENCHMARKS = photos recipes refurbish small large groups memory startup agreement ops speech audio_ops text text_ops augment stored many ranks

.PHONY: demo test bench

demo: $(VENV)/installed-base
	$(BIN)/vicinal preview
	$(BIN)/vicinal bench

test: $(VENV)/installed-test $(BIN)/weed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses 2 --dist loadfile

bench: $(VENV)/installed-bench
	set -e; for name in $(BENCHMARKS); do $(BIN)/python -m benchmarks.$$name "$(DATA)"; done
	$(BIN)/python -m benchmarks.diversity

$(VENV)/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "vicinal needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

# SeaweedFS is the tests' S3 server. Without micromamba or a `weed` of your own, those tests are skipped.
$(BIN)/weed: | $(VENV)/pyvenv.cfg
	-command -v micromamba && micromamba create -qy -p $(abspath $(VENV))/seaweedfs -c conda-forge seaweedfs && ln -s ../seaweedfs/bin/weed $@

# A stamp for each extra, so that pip runs again only when pyproject.toml has changed.
$(VENV)/installed-%: pyproject.toml | $(VENV)/pyvenv.cfg
	$(BIN)/python -m pip install --editable ".$(if $(filter base,$*),,[$*])"
	@touch $@

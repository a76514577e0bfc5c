PYTHON ?= python3
BIN := .venv/bin
# `make run` needs permbn alone, `make test` the extra `test`, and the others the extra `dev`.
RUNNABLE := .venv/.runnable
TESTABLE := .venv/.testable
INSTALLED := .venv/.installed
INSTALL := $(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt --editable
EXPERIMENTS := independence structure meta classification benchmark
PUBLISHED := report.md config.yaml manifest.json raw.parquet tables figures
# pip compiles nothing below, so Python must be free to keep what it compiles on first import.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install run test lint docs reproduce

install: $(INSTALLED)

$(BIN)/python:
	$(PYTHON) -m venv .venv

$(RUNNABLE): pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

$(TESTABLE): pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[test]'
	touch $(RUNNABLE) $@

$(INSTALLED): pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[dev]'
	touch $(RUNNABLE) $(TESTABLE) $@

run: $(RUNNABLE)
	$(BIN)/permbn compile
	$(BIN)/permbn run experiment=structure scale=quick

test: $(TESTABLE)
	$(BIN)/permbn compile
	$(BIN)/pytest --numprocesses 2 --dist worksteal --quiet

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

docs: $(INSTALLED)
	$(BIN)/sphinx-build --quiet --fail-on-warning docs build/site

# Runs resume, so an interrupted `make reproduce` goes on where it stopped.
reproduce: $(addprefix reproduce-,$(EXPERIMENTS))
	$(BIN)/python docs/results.py

reproduce-%: $(INSTALLED)
	$(BIN)/permbn run experiment=$* scale=paper
	rm -rf results/paper/$*
	mkdir -p results/paper/$*
	cp -R $(addprefix results/runs/$*-paper/,$(PUBLISHED)) results/paper/$*

PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
EXPERIMENTS := independence structure meta classification

.PHONY: install run test lint reproduce

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

run: $(INSTALLED)
	$(BIN)/permbn run experiment=structure scale=quick

test: $(INSTALLED)
	$(BIN)/pytest --numprocesses 2 --quiet

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

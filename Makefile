PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: run test page-types

run: .venv/ready
	.venv/bin/dvc repro
	.venv/bin/dvc metrics show

test: .venv/ready
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/pytest --numprocesses 2 --dist loadfile

# The only step that needs Node.
page-types:
	npx --yes --package typescript@5.9 tsc --project jsconfig.json

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --editable '.[dev]'
	touch $@

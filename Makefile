PYTHON ?= python3
VENV := .venv/bin
# How many processes share the tests. With 0, they run in pytest's own.
JOBS ?= 2

.PHONY: run test

# Options go in ARGS, as in: make run ARGS="--port 8080"
run: .venv/.installed
	exec $(VENV)/python manage.py start $(ARGS)

# The browser's tests need Chromium; .ci/run adds them, PostgreSQL and Redis.
test: .venv/.installed
	$(VENV)/python -m pytest -n $(JOBS) --dist loadfile --ignore=tests/browser $(ARGS)

.venv/.installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Hearthlink needs Python 3.11 or newer.")'
	@echo "Installing into .venv. The first time takes a minute or two."
	@test -x $(VENV)/pip || $(PYTHON) -m venv .venv
	$(VENV)/python -m pip install --quiet --disable-pip-version-check --editable '.[test]'
	@touch $@

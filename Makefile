# Every target does its own set-up, in .venv. PYTHON=/path/to/python chooses the interpreter.
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
PYTHONS := $(PYTHON) python3 python3.13 python3.12 python3.11 python3.14 python
TEST_EXTRAS ?= dev
PYTEST_FLAGS ?= -q -n auto --maxprocesses 4 --dist loadgroup

.PHONY: install demo ui test lint

install: .venv/has-ui
	@echo "Installed. Type 'source $(BIN)/activate', then 'markscheme --help'."

demo: .venv/has-local
	@$(BIN)/markscheme run examples/demo/demo.yaml --db demo/demo.db --results-dir demo $(DEMO_FLAGS)
	@$(BIN)/markscheme report --db demo/demo.db --output demo >/dev/null
	@echo
	@echo "The report: demo/report.html"
	@echo "Next, your own questions: source $(BIN)/activate && markscheme init"

ui: .venv/has-ui
	$(BIN)/python -m markscheme ui

# Many tests start the command, and where PYTHONDONTWRITEBYTECODE is set each would compile it afresh.
test: .venv/has-$(TEST_EXTRAS)
	$(BIN)/python -m compileall -q src
	$(BIN)/python -m pytest $(PYTEST_FLAGS)

lint: .venv/has-$(TEST_EXTRAS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The stem is a list of extras, such as dev,local.
.venv/has-%: pyproject.toml | .venv/pyvenv.cfg
	@echo "Installing markscheme[$*] in .venv. The first time takes a minute or two."
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	@touch $@

.venv/pyvenv.cfg:
	@for python in $(PYTHONS); do \
		if $$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then \
			$$python -m venv .venv && exit 0; \
			rm -rf .venv; \
			echo "$$python cannot make a virtual environment. On Debian or Ubuntu: apt install python3-venv" >&2; \
			exit 1; \
		fi; \
	done; \
	echo "markscheme needs Python 3.11 or later. Get it from https://www.python.org/downloads/ or your" >&2; \
	echo "package manager. If it is installed under another name: make PYTHON=/path/to/python" >&2; \
	exit 1

# Each target sets up what it needs in .venv, at the versions in constraints.txt.
PYTHON ?= python3
VENV ?= .venv
LOWEST ?= .venv-lowest
RUN = $(VENV)/bin/python
PINS = --constraint constraints.txt
ifeq ($(shell uname -sm),Darwin x86_64)
# Several pinned versions have no wheel for an Intel Mac, so it takes the newest that do.
PINS = --prefer-binary
endif
INSTALL = $(RUN) -m pip install --quiet --disable-pip-version-check $(PINS)
KERNEL_TESTS = $(addprefix tests/test_,$(addsuffix .py,numba hands engine table same_everywhere index))

.PHONY: report test lint test-package test-notebooks test-generic test-lowest lab refresh bench weights gaps tables

# Run the notebooks afresh; write report/index.html and report/figures/, and nothing that git tracks.
# Options go in ARGS="04 --scale 10", ARGS="--seed 7" or ARGS=--stored.
report: $(VENV)/has-core
	$(RUN) -m rangerlab report --out report $(ARGS)

test: $(VENV)/has-test
	$(MAKE) --jobs=3 lint test-package test-notebooks

lint: $(VENV)/has-test
	$(RUN) -m ruff check .
	$(RUN) -m ruff format --check .
	$(RUN) -m mypy

# A file's tests stay in one worker, as they share reports, Experts and a browser.
# They keep their order, which leaves quick files for the end.
test-package: $(VENV)/has-test
	$(RUN) -m pytest --numprocesses=auto --maxprocesses=6 --dist=loadfile --no-loadscope-reorder

test-notebooks: $(VENV)/has-test
	$(RUN) -m pytest --quiet --nbval notebooks/

# The kernels again, as a processor with no vector extensions runs them.
test-generic: $(VENV)/has-test
	NUMBA_CPU_NAME=generic $(RUN) -m pytest $(KERNEL_TESTS)

# The tests with each library at the lowest version that pyproject.toml allows.
test-lowest:
	$(PYTHON) -m venv --clear $(LOWEST)
	grep -oE '"[a-z0-9-]+(\[[a-z]+\])?>=[0-9.]+' pyproject.toml \
	| sed -E 's/"|\[.*\]//g; s/>=/==/' > $(LOWEST)/floors.txt
	$(LOWEST)/bin/pip install --quiet --constraint $(LOWEST)/floors.txt --editable ".[test]"
	$(LOWEST)/bin/python -m pytest $(ARGS)

lab: $(VENV)/has-lab
	PATH="$(abspath $(VENV))/bin:$$PATH" $(RUN) -m jupyterlab notebooks

# Store fresh outputs in the notebooks, which are what nbval compares with, and redraw figures/.
refresh: $(VENV)/has-core
	$(RUN) -m rangerlab report --out report --figures figures --store $(ARGS)

bench: $(VENV)/has-bench
	$(RUN) -m benchmarks $(ARGS)

# Train again all the weights that the package and the notebooks hold.
weights: $(VENV)/has-core
	$(RUN) scripts/train_weights.py

# Measure what is too slow for notebook 8: small decks, long searches and last rounds.
gaps: $(VENV)/has-core
	$(RUN) scripts/measure_gaps.py

# Settle again the tables that set hands in Chinese Poker.
tables: $(VENV)/has-core
	$(RUN) scripts/settle_tables.py

$(VENV)/has-core: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
	"rangerlab needs Python 3.11 or later; name one, as in: make PYTHON=python3.12")'
	$(RUN) -m pip --version >/dev/null 2>&1 || $(PYTHON) -m venv $(VENV)
	$(INSTALL) --editable .
	@touch $@

$(VENV)/has-%: $(VENV)/has-core
	$(INSTALL) --editable ".[$*]"
	@touch $@

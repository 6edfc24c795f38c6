PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP_INSTALL := -m pip install --quiet --disable-pip-version-check
INSTALL := $(BIN)/python $(PIP_INSTALL) --constraint constraints.txt
QUICK := runs/quickstart

OLDEST_PYTHON ?= python3.10
NEWEST_PYTHON ?= python3.13
FLOORS := $(shell sed -nE 's/^ *"(gymnasium|numba|numpy)>=([0-9.]+).*/\1==\2/p' pyproject.toml)
TEST_TOOLS := hypothesis psutil pytest
TORCH := $(shell grep "^torch==" constraints.txt)
TESTS ?= tests/env tests/agents tests/cli

# The tests start Python over a hundred times, and each start would compile all that it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: quickstart quick-ppo quick-planner test test-long test-quick test-libraries test-oldest test-newest lint docs

# --resume picks up an interrupted quickstart, and leaves a finished one as it is.
quickstart: $(VENV)/.train
	@$(MAKE) --no-print-directory --jobs 2 quick-ppo quick-planner
	@set -e; for game in gargantua gilbert; do \
		echo; \
		$(BIN)/solitaire compare $$game --agents random,greedy,blind,$(QUICK)/$$game-ppo,$(QUICK)/$$game-planner \
			--deals 1000 --brief --plot $(QUICK)/$$game.png --json $(QUICK)/$$game.json; \
	done
	@echo
	@echo "The plots are the .png files in $(QUICK). The .json files have each agent's endings, time and games."

quick-ppo:
	@set -e; for game in gargantua gilbert; do \
		$(BIN)/solitaire train $$game --steps 1000000 --set evaluations=2 --out $(QUICK)/$$game-ppo --resume; \
	done

quick-planner:
	@set -e; for game in gargantua gilbert; do \
		$(BIN)/solitaire train $$game --learner value --steps 1500000 --set moves=useful \
			--set evaluations=1 --set evaluation_deals=200 --out $(QUICK)/$$game-planner --resume; \
	done

test: $(VENV)/.dev
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile -m "not long"

# With XLA's usual optimisations, which tests/conftest.py turns off for `make test`.
test-long: $(VENV)/.dev
	XLA_FLAGS= $(BIN)/python -m pytest --numprocesses 2 --dist loadfile -m long
	XLA_FLAGS= $(BIN)/python -m pytest --numprocesses 2 --dist loadfile -m "not long" tests/jax_games

test-quick: $(VENV)/.dev
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile -m "not slow"

test-libraries: $(VENV)-libraries/.installed
	$(VENV)-libraries/bin/python -m pytest tests/libraries

# The tests that need no torch, at each end of the versions that pyproject.toml allows.
test-oldest test-newest: test-%: $(VENV)-%/.installed
	$(VENV)-$*/bin/python -m pytest $(TESTS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

docs: $(VENV)/.dev
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env docs site

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.train: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into $(VENV). This takes a few minutes, once."
	$(INSTALL) --editable '.[train]'
	@touch $@

# Compiling every installed module takes minutes, and few are used. So each is compiled when it is first imported.
$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into $(VENV). This takes a few minutes, once."
	$(INSTALL) --no-compile --editable '.[train,jax,web,ray,data,docs,dev]'
	@touch $@ $(VENV)/.train

# RLlib pins an older Gymnasium than constraints.txt has, so only torch is held to that file.
$(VENV)-libraries/.installed: pyproject.toml
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/python $(PIP_INSTALL) --no-compile $(TORCH)
	$(@D)/bin/python $(PIP_INSTALL) --no-compile --editable . 'ray[rllib]' torchrl $(TEST_TOOLS)
	@touch $@

$(VENV)-oldest/.installed: pyproject.toml
	$(OLDEST_PYTHON) -m venv --clear $(@D)
	$(@D)/bin/python $(PIP_INSTALL) --no-compile --editable . $(FLOORS) $(TEST_TOOLS)
	@touch $@

$(VENV)-newest/.installed: pyproject.toml
	$(NEWEST_PYTHON) -m venv --clear $(@D)
	$(@D)/bin/python $(PIP_INSTALL) --no-compile --editable . $(TEST_TOOLS)
	@touch $@

PYTHON ?= python3
VENV ?= .venv
FILE ?= examples/comments.csv
PIP := $(VENV)/bin/python -m pip install --quiet
# PyPI's PyTorch for Linux is a CUDA build of several gigabytes, so the CPU build is taken: from
# a local folder of wheels if pip has one, or else from PyTorch's own index.
TORCH := torch==2.13.0
TORCH_CPU := https://download.pytorch.org/whl/cpu

.PHONY: score test lint bench

score: $(VENV)/.plain  ## Score FILE
	$(VENV)/bin/comity score --input "$(FILE)"

test: $(VENV)/.dev
	$(VENV)/bin/pytest $(TEST_OPTIONS)

lint: $(VENV)/.dev
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

bench: $(VENV)/.bench  ## Measure beside the peers, on the corpora in DATA
	$(VENV)/bin/python -m benchmarks --data "$(DATA)"

$(VENV)/pyvenv.cfg:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.plain: pyproject.toml | $(VENV)/pyvenv.cfg
	$(PIP) --editable .
	touch $@

$(VENV)/.torch: | $(VENV)/pyvenv.cfg
	$(PIP) --no-deps --no-index $(TORCH) 2>/dev/null \
		|| $(PIP) --no-deps --index-url $(TORCH_CPU) $(TORCH)
	touch $@

$(VENV)/.dev $(VENV)/.bench: $(VENV)/.%: pyproject.toml $(VENV)/.torch
	$(PIP) --editable ".[$*]"
	touch $@

PYTHON ?= python3
# A PyTorch wheel index, to get a ROCm or CUDA build: make run TORCH_INDEX=https://download.pytorch.org/whl/rocm7.1
TORCH_INDEX ?=
BIN := .venv/bin

.PHONY: run up test test-full lint install constraints

run: install
	$(BIN)/profilo run $(ARGS)

up: install
	$(BIN)/profilo up

test: lint
	$(BIN)/pytest -m "not full"

test-full: lint
	@{ command -v chromium && command -v clang-19 && test -d /usr/include/hip; } >/dev/null \
		|| { apt-get update && apt-get install -y chromium clang-19 libamdhip64-dev; }
	$(BIN)/pytest

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install:
	@$(PYTHON) scripts/install.py $(TORCH_INDEX)

# Pins what .venv holds. Run it after changing a dependency, in an environment with a CPU build of torch.
constraints:
	$(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//' > constraints.txt

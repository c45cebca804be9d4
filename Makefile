PYTHON ?= python3
# A PyTorch wheel index, to get a ROCm or CUDA build: make run TORCH_INDEX=https://download.pytorch.org/whl/rocm7.1
TORCH_INDEX ?=
# The vllm program that the full tests use. By default they build one for the CPU.
TEST_VLLM ?= .vllm/vllm
TEST_PACKAGES := chromium clang-19 g++ libamdhip64-dev postgresql slurm-client slurmctld slurmd
BIN := .venv/bin

.PHONY: run up test test-full test-packages vllm lint install constraints

run: install
	$(BIN)/profilo run $(ARGS)

up: install
	$(BIN)/profilo up

test: lint
	$(BIN)/pytest -m "not full"

test-full: lint test-packages $(TEST_VLLM)
	TEST_VLLM=$(abspath $(TEST_VLLM)) $(BIN)/pytest $(ARGS)

test-packages:
	@scripts/apt_install.sh $(TEST_PACKAGES)

vllm: .vllm/vllm
	@echo "To serve with it, add this line to .env: PROFILO_VLLM=$(abspath $<)"

.vllm/vllm:
	scripts/build_vllm.sh $(@D)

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

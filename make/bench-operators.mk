# make bench-operators: frtune beside GiMMiK and cuBLAS on an NVIDIA GPU, or else beside LIBXSMM and
# OpenBLAS. BENCH_ARGS goes to tests/peers/bench_operators.py. The peers are installed under build/.
# make verify-operators DEVICE=opencl: checks the default kernel of all 150 built-in operators.

OPERATORS_VENV ?= $(BUILD)/bench-operators/venv
OPERATORS_CUPY ?= $(if $(shell command -v nvidia-smi),cupy-cuda13x)

$(OPERATORS_VENV)/bin/python:
	python3 -m venv $(OPERATORS_VENV)
	$@ -m pip install -q gimmik==4.0 matplotlib numpy $(OPERATORS_CUPY) || \
	    { rm -rf $(OPERATORS_VENV); false; }

bench-operators: $(BUILD)/frtune $(BUILD)/libfrtune.so $(OPERATORS_VENV)/bin/python
	@$(OPERATORS_VENV)/bin/python -B tests/peers/bench_operators.py $(BUILD) \
	    $(addprefix --matrices ,$(wildcard ../shared/operators)) $(BENCH_ARGS)

VERIFY_DB = $(BUILD)/verify-operators.db
VERIFY = $(BUILD)/frtune tune --db $(VERIFY_DB) --n 1001 --budget 1 $(addprefix --device ,$(DEVICE))

verify-operators: $(BUILD)/frtune
	@rm -f $(VERIFY_DB)
	$(VERIFY) '*-m0' '*-m132' '*-m460' $(VERIFY_ARGS)
	$(VERIFY) '*-m3' '*-m6' --beta 1 $(VERIFY_ARGS)

.PHONY: bench-operators verify-operators

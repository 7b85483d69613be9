# make bench-solver: frtune beside PyFR, on the meshes and cases in BENCH_DATA. PyFR is installed
# under build/; on a CPU it needs LIBXSMM 2.0 in PYFR_XSMM_LIBRARY_PATH. BENCH_ARGS goes to
# tests/peers/bench_solver.py.

BENCH_DATA ?= ../shared/bench
SOLVER_VENV ?= $(BUILD)/bench-solver/venv

$(SOLVER_VENV)/bin/python:
	python3 -m venv $(SOLVER_VENV)
	$@ -m pip install -q pyfr==3.1 gimmik==3.2.1 || { rm -rf $(SOLVER_VENV); false; }

# PYFR_LAUNCHER comes before PyFR's Python: a newer dynamic loader, where LIBXSMM needs one.
bench-solver: $(BUILD)/frtune $(SOLVER_VENV)/bin/python
	@python3 -B tests/peers/bench_solver.py $< --data $(BENCH_DATA) --folder $(BUILD)/bench-solver \
	    --python '$(PYFR_LAUNCHER) $(SOLVER_VENV)/bin/python' $(BENCH_ARGS)

.PHONY: bench-solver

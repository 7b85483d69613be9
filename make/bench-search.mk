# make bench-search: the strategies on the recorded spaces in SPACES, beside Kernel Tuner's scores,
# and on operators that are tuned exhaustively into SEARCH_DB. That tuning resumes if it is stopped.

SPACES ?= ../shared/spaces
SEARCH_DB ?= $(BUILD)/bench-search.db
SEARCH_OPERATORS ?= 'hex-p[23]-m[03]' 'tet-p[23]-m[03]' 'pri-p[23]-m[03]'

bench-search: $(BUILD)/frtune
	@$(PYTHON) tests/peers/bench_search.py $< --spaces $(SPACES) --db $(SEARCH_DB) \
	    --record $(SEARCH_OPERATORS) $(BENCH_ARGS)

.PHONY: bench-search

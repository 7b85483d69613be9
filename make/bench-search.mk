# make bench-search: the strategies on the recorded spaces in SPACES, beside Kernel Tuner's scores,
# and on operators that are tuned exhaustively into SEARCH_DB. That tuning resumes if it is stopped.

SPACES ?= ../shared/spaces
SEARCH_DB ?= $(BUILD)/bench-search.db
SEARCH_OPERATORS ?= 'hex-p3-m*' 'pri-p3-m*'

bench-search: $(BUILD)/frtune
	@$(PYTHON) tests/peers/bench_search.py $< --spaces $(SPACES) --db $(SEARCH_DB) \
	    --record $(SEARCH_OPERATORS) $(BENCH_ARGS)

.PHONY: bench-search

# make bench-models: the ceilings beside their peers', and the time model's error on operators and
# sizes that it was not fitted to. DEVICE is as for --device; BENCH_ARGS=--help lists the rest.

PAPI_STAND_IN := $(BUILD)/tests/models/libpapi_stand_in.so

$(PAPI_STAND_IN): tests/models/papi_stand_in.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) -std=c11 -D_GNU_SOURCE -Wall -Wextra -O1 -fPIC -shared $< -o $@

test-programs: $(if $(PAPI_FOUND),$(PAPI_STAND_IN))

bench-models: $(BUILD)/frtune
	@$(PYTHON) tests/peers/bench_models.py $< $(if $(DEVICE),--device $(DEVICE)) $(BENCH_ARGS)

.PHONY: bench-models

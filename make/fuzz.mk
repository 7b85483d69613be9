# make fuzz: libFuzzer, with ASan and UBSan, on the readers of meshes, matrices and .ini files.
# It needs Clang. make fuzz-mesh FUZZ_SECONDS=600 runs one of them for longer. What each has learnt,
# and any input that broke it, stay in $(BUILD)/fuzz.

FUZZ_CC ?= clang
FUZZ_SECONDS ?= 60
FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_CFLAGS := -O1 -g1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
FUZZERS := mesh matrix ini

FUZZ_SEEDS_mesh := tests/mesh/fixtures
FUZZ_SEEDS_matrix := tests/fuzz/seeds/matrix
FUZZ_SEEDS_ini := tests/fuzz/seeds/ini

$(FUZZERS:%=$(BUILD)/%-fuzzer): $(BUILD)/%-fuzzer: $(BUILD)/tests/fuzz/%.o $(BUILD)/libfrtune.a
	$(LINK) -fsanitize=fuzzer $^ $(FRT_LIBS) -o $@

fuzzers:
	@$(MAKE) --no-print-directory BUILD=$(FUZZ_BUILD) CC='$(FUZZ_CC)' CFLAGS='$(FUZZ_CFLAGS)' \
	    $(FUZZERS:%=$(FUZZ_BUILD)/%-fuzzer)

fuzz: $(FUZZERS:%=fuzz-%)

$(FUZZERS:%=fuzz-%): fuzz-%: fuzzers
	@mkdir -p $(FUZZ_BUILD)/corpus/$*
	$(FUZZ_BUILD)/$*-fuzzer -max_total_time=$(FUZZ_SECONDS) -timeout=10 -max_len=16384 \
	    -artifact_prefix=$(FUZZ_BUILD)/$*- $(FUZZ_BUILD)/corpus/$* $(FUZZ_SEEDS_$*)

.PHONY: fuzz fuzzers $(FUZZERS:%=fuzz-%)
-include $(FUZZERS:%=$(BUILD)/tests/fuzz/%.d)

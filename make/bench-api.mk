# make bench-api [DEVICE=cpu|cuda]: what a call through the C API costs beyond the bare launch.

CALL_OVERHEAD := $(BUILD)/tests/peers/call_overhead

$(CALL_OVERHEAD): %: %.o $(BUILD)/libfrtune.a
	$(LINK) $^ $(FRT_LIBS) -o $@

bench-api: $(CALL_OVERHEAD)
	$< $(DEVICE)

test-programs: $(CALL_OVERHEAD)

.PHONY: bench-api
-include $(CALL_OVERHEAD).d

# Small programs through which Python tests reach the library's file formats and its ranks.

DRIVERS := $(addprefix $(BUILD)/tests/,element/convert output/snapshot parallel/collectives)

$(DRIVERS): %: %.o $(BUILD)/libsupport.a $(BUILD)/libfrtune.a
	$(LINK) $^ $(FRT_LIBS) -lcmocka -o $@

test-programs: $(DRIVERS)
-include $(DRIVERS:=.d)

# make bench-scaling: 1 to 16 ranks against as many threads, beside the model; two ranks on one GPU.
# make bench-mesh: reading and connecting a million hexahedra.

MESH_READING := $(BUILD)/tests/peers/mesh_reading

bench-scaling: $(BUILD)/frtune
	@$(PYTHON) tests/peers/bench_scaling.py $< $(BENCH_ARGS)

$(MESH_READING): %: %.o $(BUILD)/libfrtune.a
	$(LINK) $^ $(FRT_LIBS) -o $@

bench-mesh: $(MESH_READING)
	@$< $(BENCH_ARGS)

test-programs: $(MESH_READING)

.PHONY: bench-scaling bench-mesh
-include $(MESH_READING).d

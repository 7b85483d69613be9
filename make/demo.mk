# make demo: the whole path once, in a fresh $(BUILD)/demo.

demo: $(BUILD)/frtune
	rm -rf $(BUILD)/demo
	mkdir -p $(BUILD)/demo
	cd $(BUILD)/demo && FRTUNE_DB=frtune.db FRTUNE=../frtune '$(CURDIR)/examples/demo'

.PHONY: demo

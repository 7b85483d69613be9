# make test: builds the cmocka programs, then runs them and the Python tests under pytest.

PYTHON ?= $(shell for python in /usr/bin/python3 python3; do \
    $$python -c 'import pytest' 2>/dev/null && break; done; echo $$python)
WORKERS ?= 2
PYTEST = FRTUNE_BUILD=$(BUILD) PYTHONDONTWRITEBYTECODE=1 $(PYTHON) -m pytest -q \
    $(shell $(PYTHON) -c 'import xdist' 2>/dev/null && echo --numprocesses $(WORKERS) --dist loadfile)

TEST_SOURCES := $(sort $(shell find tests -name 'test_*.c'))
SUPPORT_SOURCES := $(wildcard tests/support/*.c)
SUPPORT_OBJECTS := $(SUPPORT_SOURCES:%.c=$(BUILD)/%.o)
LISTING_OBJECT := $(BUILD)/tests/harness/listing.o
TESTS := $(TEST_SOURCES:%.c=$(BUILD)/%)

$(BUILD)/libsupport.a: $(SUPPORT_OBJECTS) $(LISTING_OBJECT)
	rm -f $@
	$(AR) rcs $@ $^

$(TESTS): %: %.o $(BUILD)/libsupport.a $(BUILD)/libfrtune.a
	$(LINK) $^ -Wl,--wrap=_cmocka_run_group_tests $(FRT_LIBS) -lcmocka -o $@

# Everything that the tests run. Other files under make/ add to it.
test-programs: all $(TESTS)

# TEST_ARGS goes to pytest: make test TEST_ARGS='tests/reports -k roofline'
test: test-programs
	@$(PYTEST) $(TEST_ARGS)

SANITIZED_CFLAGS := -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all \
    -fno-omit-frame-pointer

test-sanitized:
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/sanitized CFLAGS='$(SANITIZED_CFLAGS)' test

.PHONY: test test-programs test-sanitized
-include $(SUPPORT_OBJECTS:.o=.d) $(TESTS:=.d)

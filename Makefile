BUILD ?= build
CFLAGS ?= -O2 -g

PACKAGES := lua5.4 sqlite3 jansson liblzma hdf5-serial ompi-c
FRT_CPPFLAGS := -I. -Iinclude -D_GNU_SOURCE -DFRT_HAVE_HDF5 -DFRT_HAVE_MPI -DFRT_HAVE_OPENCL \
    -DFRT_HAVE_PAPI $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES)))
FRT_CFLAGS := -std=c11 -Wall -Wextra -fPIC -fopenmp -fvisibility=hidden
FRT_LIBS := $(shell pkg-config --libs $(PACKAGES)) -lmetis -llapacke -fopenmp -ldl -lm

SOURCES := $(sort $(shell find $(wildcard kernels models solver reports tuner) -name '*.c'))
CLI_SOURCES := $(filter tuner/cli/%,$(SOURCES))
LIB_SOURCES := $(filter-out $(CLI_SOURCES),$(SOURCES))
LUA_SOURCES := $(sort $(shell find lua -name '*.lua'))
TEST_SOURCES := $(sort $(shell find tests -name 'test_*.c'))
SUPPORT_SOURCES := $(wildcard tests/support/*.c)

LIB_OBJECTS := $(LIB_SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/lua_modules.o
CLI_OBJECTS := $(CLI_SOURCES:%.c=$(BUILD)/%.o)
SUPPORT_OBJECTS := $(SUPPORT_SOURCES:%.c=$(BUILD)/%.o)
TESTS := $(TEST_SOURCES:%.c=$(BUILD)/%)
COMPILE = $(CC) $(FRT_CPPFLAGS) $(CPPFLAGS) $(FRT_CFLAGS) $(CFLAGS) -MMD -MP

all: $(BUILD)/frtune

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

$(BUILD)/lua_modules.c: $(LUA_SOURCES) make/embed-lua
	@mkdir -p $(@D)
	make/embed-lua $(LUA_SOURCES) > $@

$(BUILD)/lua_modules.o: $(BUILD)/lua_modules.c
	$(COMPILE) -c $< -o $@

$(BUILD)/libfrtune.a: $(LIB_OBJECTS)
	rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/frtune: $(CLI_OBJECTS) $(BUILD)/libfrtune.a
	$(CC) $(LDFLAGS) $^ $(FRT_LIBS) -o $@

$(TESTS): %: %.o $(SUPPORT_OBJECTS) $(BUILD)/libfrtune.a
	$(CC) $(LDFLAGS) $^ $(FRT_LIBS) -lcmocka -o $@

.PHONY: all
-include $(LIB_OBJECTS:.o=.d) $(CLI_OBJECTS:.o=.d) $(SUPPORT_OBJECTS:.o=.d) $(TESTS:=.d)

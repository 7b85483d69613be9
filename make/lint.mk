# make lint: formatting and static checks of the C, Lua, Python and shell sources.

RUFF ?= ruff
MYPY ?= mypy
CODE_FOLDERS := $(wildcard examples include kernels models reports solver tests tuner)
C_FILES = $(shell find $(CODE_FOLDERS) -name '*.[ch]')
SHELL_FILES = $(shell grep -rlE '^.!/(usr/)?bin/(env )?(ba)?sh' bootstrap .ci make $(CODE_FOLDERS))
TIDY = clang-tidy --quiet $(TIDY_ARGS) $* -- $(FRT_CPPFLAGS) $(CPPFLAGS) -std=c11 -fopenmp

lint: lint-format lint-tidy lint-lua lint-python lint-types lint-shell

lint-format:
	@clang-format --dry-run --Werror $(C_FILES)

# One target for each file, so that make -j checks several at once: make tidy/reports/page.c
lint-tidy: $(SOURCES:%=tidy/%)
tidy/%:
	@findings=$$($(TIDY) 2>&1) || { echo "$$findings"; exit 1; }

analyse: TIDY_ARGS := '--checks=clang-analyzer-*,-clang-analyzer-security.insecureAPI.*'
analyse: lint-tidy

lint-lua:
	@luacheck --quiet lua $(CODE_FOLDERS)

lint-python:
	@$(RUFF) check --quiet .

lint-types:
	@$(MYPY) --no-error-summary

lint-shell:
	@shellcheck $(SHELL_FILES)

.PHONY: lint lint-format lint-tidy lint-lua lint-python lint-types lint-shell analyse

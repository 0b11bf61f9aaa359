# `make lint`: every linter over every file of its kind. `make format` mends the layout of the C files.

PROJECT_FILES = $(shell find .ci ext mirror python samples scripts tests -type f ! -name '*.pyc')
C_FILES = $(filter %.c %.h,$(PROJECT_FILES))
scripts_for = $(shell awk 'FNR == 1 && /^\043!.*$(1)$$/ { print FILENAME } { nextfile }' $(PROJECT_FILES))
SHELL_FILES = $(call scripts_for,sh)
PYTHON_FILES = $(sort $(filter %.py,$(PROJECT_FILES)) $(call scripts_for,python3))

.PHONY: lint format lint-format lint-tidy lint-python lint-shell
lint:
	@$(SYSTEM_PACKAGES) install build lint windows
	@$(MAKE) --keep-going lint-format lint-python lint-shell lint-tidy lint-windows

format:
	@clang-format -i $(C_FILES)

lint-format:
	@clang-format --dry-run --Werror $(C_FILES)

lint-tidy: $(BUILD)/gen/sql.h
	@printf '%s\n' $(filter-out ext/core/os/windows_%,$(filter %.c,$(C_FILES))) | xargs -P "$$(getconf _NPROCESSORS_ONLN)" -I {} \
		clang-tidy --quiet {} -- $(ODP_CPPFLAGS) $(CPPFLAGS) $(WARNINGS) -DSQLITE_CORE -fno-caret-diagnostics

lint-python:
	@flake8 $(PYTHON_FILES)
	@mypy --cache-dir $(BUILD)/mypy --no-error-summary $(filter-out tests/%,$(PYTHON_FILES))

lint-shell:
	@shellcheck $(SHELL_FILES)

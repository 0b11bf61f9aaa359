# `make compare-queries`: random statements on compressed and on plain tables. docs/testing.md says what they cover.

QUERY_STATEMENTS ?= 1000000
QUERY_FIRST_WORLD ?= 0
QUERY_JOBS ?= $(shell getconf _NPROCESSORS_ONLN)

.PHONY: compare-queries
compare-queries:
	@$(SYSTEM_PACKAGES) install build test
	@$(MAKE) all
	@ODP_BUILD=$(BUILD) PYTHONPATH=tests/support:tests/interop $(PYTHON) tests/query/compare.py \
		--statements $(QUERY_STATEMENTS) --first-world $(QUERY_FIRST_WORLD) --jobs $(QUERY_JOBS) \
		$(if $(QUERY_SEED),--seed $(QUERY_SEED)) $(if $(QUERY_NEWEST),--newest-sqlite)

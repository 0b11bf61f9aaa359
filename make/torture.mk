# `make torture`: the models in tests/model, for so many steps. docs/testing.md says what they check.

TORTURE_STEPS ?= 10000
TORTURE_SEED ?= 0
TORTURE_JOBS ?= $(shell getconf _NPROCESSORS_ONLN)

.PHONY: torture
torture:
	@$(SYSTEM_PACKAGES) install build test
	@$(MAKE) all
	@ODP_BUILD=$(BUILD) PYTHONPATH=tests/support $(PYTHON) tests/model/torture.py \
		--steps $(TORTURE_STEPS) --seed $(TORTURE_SEED) --jobs $(TORTURE_JOBS)

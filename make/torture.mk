# `make torture`: the model in tests/model/model.py, until so many kills and so many faults have struck.

TORTURE_COUNT ?= 2000
TORTURE_SEED ?= 0

.PHONY: torture
torture:
	@$(SYSTEM_PACKAGES) install build test
	@$(MAKE) all
	@ODP_BUILD=$(BUILD) PYTHONPATH=tests/support $(PYTHON) tests/model/torture.py --count $(TORTURE_COUNT) --seed $(TORTURE_SEED)

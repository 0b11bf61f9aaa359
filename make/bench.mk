# `make bench`: our speed and size beside the alternatives', as Markdown.

BENCH_ROWS ?= 250000
BENCH_LEDGERS ?= generated real

.PHONY: bench
bench:
	@$(SYSTEM_PACKAGES) install build test bench
	@$(MAKE) all
	@ODP_BUILD=$(BUILD) PYTHONPATH=tests/support:tests/interop $(PYTHON) tests/bench/run.py \
		$(BUILD)/bench $(BENCH_ROWS) $(BENCH_LEDGERS)

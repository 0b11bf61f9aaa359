# `make fuzz`: each libFuzzer target in tests/fuzz, under ASan and UBSan. `make fuzz FUZZ_TARGETS=page` runs one.
# Corpora and the inputs that fail stay in $(BUILD)/fuzz.

FUZZ_CC ?= clang
FUZZ_SECONDS ?= 300
FUZZ_TARGETS ?= $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_OBJECTS := $(patsubst %.c,$(BUILD)/linked/%.o,$(wildcard tests/fuzz/*.c))
FUZZ_PROGRAMS := $(FUZZ_TARGETS:%=$(BUILD)/fuzz_%)
FUZZ_RUNS := $(FUZZ_TARGETS:%=run-fuzz-%)

.PHONY: fuzz $(FUZZ_RUNS)
fuzz:
	@$(SYSTEM_PACKAGES) install build fuzz
	@$(MAKE) BUILD=$(BUILD)/fuzz CC=$(FUZZ_CC) SANITIZE=fuzzer-no-link,address,undefined \
		CFLAGS='-O1 -g -D__SANITIZE_ADDRESS__' $(FUZZ_RUNS)

$(FUZZ_RUNS): run-fuzz-%: $(BUILD)/fuzz_%
	@mkdir -p $(BUILD)/corpus/$*
	@$< -max_total_time=$(FUZZ_SECONDS) -timeout=30 -artifact_prefix=$<- $(BUILD)/corpus/$* tests/fuzz/seeds/$* \
		2>$<.log || { tail -n 60 $<.log; exit 1; }
	@echo "$*: $$(tail -n 1 $<.log)"

$(FUZZ_PROGRAMS): $(BUILD)/%: $(BUILD)/linked/tests/fuzz/%.o $(BUILD)/linked/tests/fuzz/harness.o $(BUILD)/libodp.a
	$(LINK) -fsanitize=fuzzer -o $@ $(filter %.o,$^) $(BUILD)/libodp.a -lsnappy $(call libs,$(TOOL_PACKAGES))

$(BUILD)/fuzz_cron: $(BUILD)/linked/mirror/schedule/cron.o
$(BUILD)/fuzz_project: $(filter $(BUILD)/linked/mirror/export/%,$(TOOL_OBJECTS)) \
	$(patsubst %,$(BUILD)/linked/mirror/project/%.o,document members paths project table_settings)

-include $(FUZZ_OBJECTS:.o=.d)

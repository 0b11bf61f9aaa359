# `make wheel`: the extension, the tool and python/odp_mirror as a Python package for this kind of machine.

PACK_WHEEL = $(PYTHON) scripts/pack-wheel --version $(VERSION) --folder $(BUILD) \
	--oldest-sqlite $(OLDEST_SQLITE) --oldest-curl $(OLDEST_CURL)
WHEEL_PROGRAMS := $(BUILD)/wheel/odp.so $(BUILD)/wheel/odp-mirror
# Linked once more, to look first among the libraries that the wheel brings.
WHEEL_LINK = $(LINK) -s -Wl,-rpath,'$$ORIGIN/lib'

.PHONY: wheel
wheel:
	@$(SYSTEM_PACKAGES) install build wheel
	@$(MAKE) $(WHEEL_PROGRAMS)
	@$(PACK_WHEEL) --curl $(CURL_LIBRARY) $(WHEEL_PROGRAMS)

$(BUILD)/wheel/odp.so: $(EXT_OBJECTS)
	@mkdir -p $(@D)
	$(WHEEL_LINK) -shared -o $@ $^ $(EXT_LIBS)

$(BUILD)/wheel/odp-mirror: $(TOOL_OBJECTS) $(BUILD)/libodp.a
	@mkdir -p $(@D)
	$(WHEEL_LINK) -o $@ $^ $(TOOL_LIBS)

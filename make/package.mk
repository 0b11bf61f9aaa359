# `make deb`: a Debian package for this machine's release. `make dist`: the source of the last commit.

DEB_ROOT = $(abspath $(BUILD))/deb
DIST_NAME := odp-mirror-$(VERSION)

.PHONY: deb dist
deb:
	@$(SYSTEM_PACKAGES) install build deb
	@rm -rf $(call quoted,$(DEB_ROOT))
	@$(MAKE) install PREFIX=/usr DESTDIR=$(call quoted,$(DEB_ROOT)/debian/odp-mirror)
	@scripts/pack-deb $(call quoted,$(DEB_ROOT)) $(VERSION) $(OLDEST_SQLITE) $(OLDEST_CURL) $(CURL_LIBRARY)

dist:
	@test -e .git || { echo 'make dist packs the last commit, so run it in a git clone.' >&2; exit 1; }
	@git diff --quiet HEAD || echo 'Changes that are not committed stay out of the archive.' >&2
	@mkdir -p $(BUILD)
	@git archive --prefix=$(DIST_NAME)/ --output=$(BUILD)/$(DIST_NAME).tar.gz HEAD
	@echo $(BUILD)/$(DIST_NAME).tar.gz

PREFIX   ?= /usr/local
LDCONFIG ?= ldconfig

.PHONY: install uninstall dist conda

# By the environment, so that the shell reads nothing into them.
install uninstall: export PREFIX   := $(PREFIX)
install uninstall: export LDCONFIG := $(LDCONFIG)

install: all
	packaging/install.sh install $(BUILD)

uninstall:
	packaging/install.sh uninstall $(BUILD)

dist:
	@scripts/deps.sh install build wheel dist-$(ARCH) $(if $(CROSS),$(ARCH))
	@MAKE='$(MAKE)' packaging/dist.sh $(ARCH)

conda:
	@scripts/deps.sh install build rattler
	rm -rf build/conda
	.deps/rattler/bin/rattler-build build --recipe packaging/conda --channel conda-forge --output-dir build/conda

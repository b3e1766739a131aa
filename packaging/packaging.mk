PREFIX   ?= /usr/local
LDCONFIG ?= ldconfig

.PHONY: install uninstall dist conda

# A $ in a path is text, unless the path is written for make: with $(NAME), ${NAME} or $$.
for_make := $$( $${ $$$$
path_in   = $(if $(strip $(foreach sign,$(for_make),$(findstring $(sign),$(value $(1))))),$($(1)),$(value $(1)))

# By the environment, so that the shell reads nothing into them.
install uninstall: override export PREFIX  := $(call path_in,PREFIX)
install uninstall: override export DESTDIR := $(call path_in,DESTDIR)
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

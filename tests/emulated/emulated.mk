# What tests.mk needs to build the tests for another processor, and to run them under qemu.
INSTALL_FOR_TESTS := scripts/deps.sh install $(ARCH) qemu cuda && scripts/deps_$(ARCH).sh build test

CROSS_ROOT      := $(CURDIR)/$(CROSS_DEPS)/root
CROSS_CRITERION := -Wl,-rpath-link,"$(CROSS_ROOT)/usr/lib/$(ARCH)-linux-gnu"
CROSS_TRUE      := -DTRUE_PROGRAM='"$(CROSS_ROOT)/bin/true"'
EMULATOR         = NVCC_APPEND_FLAGS="$(CROSS_NVCC)" TOOLS="$(CURDIR)/$(T)/tools" scripts/on_$(ARCH).sh tests/emulated/run.sh

# The toolkit's headers serve both processors.
CROSS_NVCC = -ccbin $(CXX) -target-dir $(MACHINE)-linux

# Only the tests in left_out.txt use these.
NOT_BUILT := corpus/% extended/% inside-debug inside-separate inside-cubin random% races-debug checks-debug

run-tests: $(T)/tools $(FAKE)/libasan.so

$(T)/tools: tests/emulated/tools.sh
	rm -rf $@ && $< $@ $(CROSS) "$(CROSS_ROOT)"

# The cross compiler's own, where the tests' programs find it.
$(FAKE)/libasan.so:
	mkdir -p $(@D) && library=$$(realpath "$$($(CC) -print-file-name=$(@F))") && \
		ln -sf "$$library" $@ && ln -sf "$$library" "$(@D)/$$(basename "$${library%.*.*}")"

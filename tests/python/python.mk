# The Python package as pip installs it, with the binaries that are being tested.
PYTHON_PACKAGE := $(BUILD)/tests/python

.PHONY: run-python-tests

$(PYTHON_PACKAGE)/cudacheck/bin/cudacheck: $(BUILD)/cudacheck $(BUILD)/libcudacheck.so pyproject.toml packaging/hatch_build.py \
		$(wildcard python/cudacheck/*.py python/cudacheck/*/*.py)
	rm -rf $(PYTHON_PACKAGE)
	WHEEL_BINARIES=$(BUILD) .deps/python/bin/pip install --quiet --disable-pip-version-check --no-build-isolation --no-index \
		--target $(PYTHON_PACKAGE) .

run-python-tests: $(PYTHON_PACKAGE)/cudacheck/bin/cudacheck $(FAKE)/libcuda.so.1
	PYTHONPATH="$(CURDIR)/$(PYTHON_PACKAGE)" .deps/python/bin/python -m pytest -q -n auto -p pytester -p no:cacheprovider \
		tests/python $(PYTEST_FLAGS)

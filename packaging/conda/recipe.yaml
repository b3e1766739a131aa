# `make conda` builds this. It takes Debian or Ubuntu, for the reason that packaging/portable.sh gives.
package:
  name: cudacheck
  version: "0.1.0"

source:
  path: ../..

build:
  skip: not linux
  script: |
    MAKEFLAGS=-j$CPU_COUNT packaging/portable.sh "$(uname -m)" build/conda
    cp build/conda/NOTICES .
    WHEEL_BINARIES=build/conda $PYTHON -m pip install --no-deps --no-build-isolation .
  python:
    version_independent: true
    entry_points:
      - cudacheck = cudacheck.wrapper:main
  # The library goes into every process of a job, and must not bring the environment's libraries along.
  dynamic_linking:
    binary_relocation: false

requirements:
  build:
    - ${{ compiler("c") }}
    - ${{ compiler("cxx") }}
    - ${{ stdlib("c") }}
    - make
  host:
    - python
    - pip
    - hatchling
  run:
    - python
  ignore_run_exports:
    by_name: [libgcc, libstdcxx, python_abi]

tests:
  - script:
      - test "$(cudacheck --version)" = "cudacheck $PKG_VERSION"
      - cudacheck --allow-no-cuda true

about:
  summary: A CUDA error checker for unmodified programs, with a plug-in for pytest
  license: MIT
  license_file: [LICENSE, NOTICES]

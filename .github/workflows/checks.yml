name: Checks

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  everything:
    name: All stages of .ci/run
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          # The last is the default; the first is for the oldest dependencies.
          python-version: |
            3.10
            3.11
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run && .ci/run coverage
        env:
          # PyTorch's own index, for the build without CUDA.
          PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu

  tests:
    name: ${{ matrix.os }}, Python ${{ matrix.python }}, ${{ matrix.extras }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, python: "3.13", extras: "test" }
          # transformers holds tokenizers back, so the newest is seen only without it.
          - { os: ubuntu-latest, python: "3.12", extras: "test,embed" }
          - { os: macos-latest, python: "3.12", extras: "test,embed,torch,plot,dask" }
          - { os: windows-latest, python: "3.12", extras: "test,embed,torch,plot,dask" }
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
          cache: pip
      - run: python -m pip install ".[${{ matrix.extras }}]"
      - run: python -m pytest

name: Pre-releases

on:
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  tests:
    name: Pre-release of ${{ matrix.packages }}
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        # One at a time, so that a failure names its cause.
        packages: ["numba llvmlite", "numpy", "scikit-learn"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: python -m pip install ".[test,embed,plot,dask]"
      - run: python -m pip install --pre --upgrade ${{ matrix.packages }}
      - run: python -m pytest

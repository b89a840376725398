name: CI
on: [push, pull_request]
permissions:
  contents: read
jobs:
  everything:
    runs-on: ubuntu-latest
    container:
      image: python:3.11-bookworm
      options: --privileged # the real clients run in a network namespace
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: bash .ci/run
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.13"]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install pytest
      - run: python -m pytest -m "not interop"

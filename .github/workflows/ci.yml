name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 40
    steps:
      - run: apt-get update && apt-get install --yes --no-install-recommends git ca-certificates bzip2
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run
      - run: tests/mutation/run

  matrix:
    strategy:
      fail-fast: false
      matrix:
        # nvcc 12.6 and clang 19; 13.0 and 22; 13.2 and 23. scripts/matrix has their architectures.
        cell: [oldest, current, newest]
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 40
    env:
      CELL: ${{ matrix.cell }}
    steps:
      - run: apt-get update && apt-get install --yes --no-install-recommends git ca-certificates bzip2
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: scripts/matrix "$CELL" --out "markdown=$GITHUB_STEP_SUMMARY" --out "html=build/matrix/$CELL.html"
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: twinptx-${{ matrix.cell }}
          path: build/matrix

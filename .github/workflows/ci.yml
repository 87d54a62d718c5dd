name: CI
on: [push, pull_request]
permissions:
  contents: read
jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/syngen-pipeline/target
            ~/.cache/huggingface
            ~/.cargo/registry
          key: ${{ runner.os }}-${{ hashFiles('Cargo.lock', 'Cargo.toml') }}
      - run: rustup update stable
      - run: .ci/run

# Builds wheels and plain binaries for a version's tag, and attaches them to a draft release. It publishes nothing.
name: Release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:
permissions:
  contents: read
jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-22.04, name: linux-x86_64 }
          - { runner: ubuntu-22.04-arm, name: linux-aarch64 }
          - { runner: macos-15-intel, name: macos-x86_64 }
          - { runner: macos-15, name: macos-aarch64 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.10"
      - name: Build the binary
        run: |
          rustup update stable
          cargo build --release --locked --config profile.release.strip=true --target-dir "$RUNNER_TEMP/target"
          mkdir dist
          tar czf dist/syngen-pipeline-${{ matrix.name }}.tar.gz LICENSE -C "$RUNNER_TEMP/target/release" syngen-pipeline
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --out dist
          manylinux: "2_28"
      - name: Test the wheel
        run: |
          pip install dist/*.whl pandas polars pyarrow pytest spacy
          pytest tests/package
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: dist
  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}

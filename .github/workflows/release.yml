# A tag such as v0.1.0 drafts a release: for each platform an archive, npm packages, a wheel and a VS Code extension.
name: release

on:
  push:
    tags: ["v[0-9]*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The container has glibc 2.28, so the binary also runs on systems older than the runner.
          - { os: ubuntu-24.04, platform: linux-x64, container: quay.io/pypa/manylinux_2_28_x86_64 }
          - { os: ubuntu-24.04-arm, platform: linux-arm64, container: quay.io/pypa/manylinux_2_28_aarch64 }
          - { os: macos-15-intel, platform: darwin-x64 }
          - { os: macos-15, platform: darwin-arm64 }
          - { os: windows-2025, platform: win32-x64 }
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    env:
      PLATFORM: ${{ matrix.platform }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: actions/setup-python@v6
        if: ${{ !matrix.container }}
        with:
          python-version: "3.12"
      - name: Set up Python and rustup in the container
        if: ${{ matrix.container }}
        run: |
          curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh -s -- -y --default-toolchain none
          printf '%s\n' /opt/python/cp312-cp312/bin "$HOME/.cargo/bin" >>"$GITHUB_PATH"
      - name: Build
        run: |
          rustup toolchain install 1.95 --profile minimal
          rustup default 1.95
          cargo build --release --locked
          target/release/handoff demo "$RUNNER_TEMP/demo"
      - name: Pack the archive
        run: |
          mkdir -p dist handoff/completions
          cp LICENSE README.md handoff
          if [[ $RUNNER_OS == Windows ]]; then cp target/release/handoff.exe handoff; else cp target/release/handoff handoff; fi
          target/release/handoff man >handoff/handoff.1
          for shell in bash zsh fish powershell; do
            target/release/handoff completions "$shell" >"handoff/completions/handoff.$shell"
          done
          tar -czf "dist/handoff-$PLATFORM.tar.gz" handoff
      - name: Pack for npm
        run: |
          node npm/pack.js dist handoff/handoff${{ runner.os == 'Windows' && '.exe' || '' }} "$PLATFORM"
          # Every platform packs the same launcher, and the release needs only one.
          [[ $PLATFORM == linux-x64 ]] || rm dist/handoff-lsp-[0-9]*.tgz
      - name: Pack the extension
        working-directory: editors/vscode
        run: |
          npm ci
          npm run package
          mv handoff.vsix "../../dist/handoff-$PLATFORM.vsix"
      - name: Pack the wheel
        run: |
          pip install "maturin>=1.8,<2"
          maturin build --release --out dist
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.platform }}
          path: dist

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --generate-notes --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}

name: Test and build

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # A Linux bundle runs on systems as new as the one that built it, so this one is old.
          - os: ubuntu-22.04
            program: dist/forgetlab/forgetlab
          - os: windows-latest
            program: dist/forgetlab/forgetlab.exe
          - os: macos-latest
            program: dist/Forgetlab.app/Contents/MacOS/forgetlab
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - name: Keep line endings as committed
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: packaging/constraints.txt
      - name: Install Qt's libraries and a screen
        if: runner.os == 'Linux'
        run: |
          read -ra qt < <(cd packaging && python -c "import start; print(*start.QT_LIBRARIES.values())")
          sudo apt-get update
          sudo apt-get install -y "${qt[@]}" desktop-file-utils libglib2.0-bin openbox \
            poppler-utils shared-mime-info xdotool xvfb
      - name: Test
        run: python packaging/start.py test
      - name: Build the bundle
        if: ${{ !cancelled() }}
        id: bundle
        run: python packaging/start.py bundle
      - name: Run a study with the bundle
        if: ${{ !cancelled() && steps.bundle.outcome == 'success' }}
        run: ${{ matrix.program }} run french-1991 --runs 500 --workers 2 --out "$RUNNER_TEMP/results"
      - name: Drive the bundle's window
        if: ${{ !cancelled() && steps.bundle.outcome == 'success' && runner.os == 'Linux' }}
        run: python packaging/start.py test tests/packaging/test_bundle.py
        env:
          FORGETLAB_BUNDLE: dist/forgetlab
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() && steps.bundle.outcome == 'success' }}
        with:
          name: forgetlab-${{ runner.os }}
          path: dist/forgetlab-*
          if-no-files-found: error

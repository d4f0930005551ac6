name: Book

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    env:
      PELICAN_STRICT: "1"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install llama.cpp, which the tests of the server path start
        run: |
          "$CONDA/bin/conda" create -q -y -p .tools --override-channels -c conda-forge 'llama.cpp=*=cpu*'
          echo "PELICAN_LLAMA_SERVER=$PWD/.tools/bin/llama-server" >> "$GITHUB_ENV"
      - run: make test
      - run: make book
      - run: make proofread
      - uses: actions/upload-pages-artifact@v3
        with:
          path: _build/html

  publish:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      id-token: write
      pages: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - id: pages
        uses: actions/deploy-pages@v4

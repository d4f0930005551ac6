PYTHON ?= python3
PROFILE ?= quick
BIN := $(CURDIR)/.venv/bin
PIP := $(BIN)/python -m pip --disable-pip-version-check
PUBLISH := $(BIN)/python -m pelican_lib.publishing
TORCH := $(shell grep '^torch==' requirements.txt)

.PHONY: book test scripts proofread notebooks wheel

# Execute the chapters, and render the book in _build/html.
book: .venv/has-book
	$(PUBLISH) build --profile $(PROFILE)

# Lint, check the types and the layers, run the tests, and build and proofread a smoke book.
test: .venv/has-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -q -n 2 --dist loadfile
	$(PUBLISH) build --profile smoke --out _build/smoke
	$(PUBLISH) proofread _build/smoke/html

# Lint the playgrounds' JavaScript, and check its types. Only this needs Node.js.
scripts:
	npm ci --silent --no-audit --no-fund
	npm run --silent check

# Open every page of the rendered book in Chromium, and report what a reader would trip on.
proofread: .venv/has-test
	$(PUBLISH) proofread _build/html

# Rewrite each chapter's .ipynb from its .py, and the README's table and picture from the records.
notebooks: .venv/has-book
	$(PUBLISH) pair

# Build the file that a notebook on Colab can install from, in dist/.
wheel: .venv/has-pip
	git describe --always --dirty --exclude='*' > pelican_lib/commit.txt || true
	$(PIP) wheel --quiet --no-deps --wheel-dir dist .; status=$$?; rm pelican_lib/commit.txt; exit $$status

.venv/has-pip:
	$(PYTHON) -m venv .venv
	touch $@

# On Linux, PyPI's torch brings gigabytes of CUDA. Without a GPU we take the CPU build: from
# pip's own sources if they have it, and otherwise from PyTorch's index.
.venv/has-torch: .venv/has-pip requirements.txt
	if [ "$$(uname)" != Linux ] || nvidia-smi > /dev/null 2>&1; then \
	  $(PIP) install --quiet --no-deps $(TORCH); \
	else \
	  $(PIP) install --quiet --no-deps $(TORCH)+cpu 2> /dev/null || \
	  $(PIP) install --quiet --no-deps $(TORCH) --index-url https://download.pytorch.org/whl/cpu; \
	fi
	touch $@

.venv/has-book: .venv/has-torch pyproject.toml
	$(PIP) install --quiet --constraint requirements.txt --editable '.[book]'
	touch $@

.venv/has-test: .venv/has-book
	$(PIP) install --quiet --constraint requirements.txt --editable '.[book,test,bench]'
	touch $@

# Needs only Python 3.11 or later. uv goes into .tools, and the locked packages into .venv.
PYTHON ?= python3
UV := .tools/bin/uv
RUN := $(UV) run --frozen --python $(PYTHON)
BENCHMARK := $(RUN) --extra onnx --group benchmark python -m benchmarks

.PHONY: serve test lint benchmark install

serve: $(UV)
	$(RUN) --extra onnx mercer serve $(ARGS)

test: $(UV)
	$(RUN) --all-extras --group test pytest $(ARGS)

lint: install
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) mypy
	$(RUN) lint-imports

benchmark: $(UV)
	$(BENCHMARK) $(ARGS)

install: $(UV)
	$(UV) sync --frozen --python $(PYTHON) --all-extras --all-groups

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet --disable-pip-version-check 'uv>=0.14,<0.15'

PYTHON ?= python3
UV_VERSION = 0.13.15
BIN = .venv/bin
READY = .venv/ready
# So that installing works behind a proxy with its own certificate.
export UV_SYSTEM_CERTS = 1

.PHONY: install demo test test-lowest test-agents test-toolchains lint bench mutate screenshots lock

install: $(READY)

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv==$(UV_VERSION)

$(READY): requirements.lock pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --require-hashes -r requirements.lock
	$(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps --editable .
	touch $@

demo: $(READY)
	$(BIN)/supervisor demo

# Most tests wait for a process or a screen, so more workers than cores finish sooner.
test: $(READY)
	$(BIN)/pytest -q -n 4

# The pane and the MCP server, on the lowest version of each dependency that pyproject.toml admits.
test-lowest: $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv/lowest
	$(BIN)/uv pip install --quiet --python .venv/lowest/bin/python --resolution lowest-direct --editable . --group pane-test
	.venv/lowest/bin/pytest -q tests/ui/test_demo.py tests/analysis/test_public_api.py tests/memory/test_mcp.py -k 'not socket'

.agents/ready: tests/real_agents/package.json
	mkdir -p .agents
	cp $< .agents/
	npm install --prefix .agents --ignore-scripts --no-audit --no-fund
	touch $@

test-agents: $(READY) .agents/ready
	$(BIN)/pytest -v -m agents tests/real_agents

test-toolchains: $(READY)
	$(BIN)/pytest -v -m toolchains tests/bisect

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(READY)
	@for topic in pane board bisect review report seek hook busy checkpoints steps recall signs; do echo "== $$topic"; $(BIN)/python -m benchmarks.$$topic; done

mutate: $(READY)
	$(BIN)/python -m tests.mutate

screenshots: $(READY)
	$(BIN)/python -m screenshots.draw

lock: | $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --generate-hashes --no-header --no-annotate \
		pyproject.toml --group dev -o requirements.lock

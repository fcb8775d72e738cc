PYTHON ?= python3
IMAGE ?= shoot-admission:$(shell sed -n 's/^__version__ = "\(.*\)"/\1/p' webhook/__init__.py)
BIN := .venv/bin
READY := .venv/.installed

.PHONY: help install demo playground test mutation fuzz lint format benchmark generate lock image chart

help: ## List the targets
	@sed -n 's/^\([a-z]*\):.*## \(.*\)/\1\t\2/p' Makefile | expand -t 12

install: $(READY) ## Make .venv, with the locked dependencies and the command

demo: $(READY) ## Run the examples through a throwaway API server
	@$(BIN)/python -m dev.demo

playground: $(READY) ## Leave that API server and the webhook running
	@$(BIN)/python -m dev.demo --stay

test: lint ## Run the linters and all tests
	$(BIN)/pytest --numprocesses=3 --dist=loadfile --no-loadscope-reorder $(ARGS)

mutation: $(READY) ## Change the code that decides about nodes, and list the changes that no test notices
	$(BIN)/python -m dev.mutation $(ARGS)

fuzz: $(READY) ## Fuzz our own parsers, for SECONDS each
	$(BIN)/python -m dev.fuzz $(or $(SECONDS),30)

lint: $(READY) ## Run ruff, strict mypy and import-linter
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(READY) ## Format the code
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

benchmark: $(READY) ## Measure the speed and memory targets; ARGS="throughput" picks parts
	$(BIN)/python -m benchmarks $(ARGS)

generate: $(READY) ## Render manifests/ from the chart, and plot the formulas
	$(BIN)/python -m dev.generate

lock: $(READY) ## Resolve the lock files again; ARGS=--upgrade moves them forward
	$(BIN)/uv pip compile -q --universal --no-header --no-annotate --python-version 3.11 $(ARGS) \
		--generate-hashes pyproject.toml -o requirements/image.txt
	$(BIN)/uv pip compile -q --universal --no-header --no-annotate --python-version 3.11 $(ARGS) \
		--extra dev -c requirements/image.txt pyproject.toml -o requirements/dev.txt

image: ## Build the image for amd64 and arm64; ARGS=--push publishes it
	docker buildx build --platform linux/amd64,linux/arm64 --tag $(IMAGE) $(ARGS) .

chart: $(READY) ## Package the chart into dist/; REGISTRY=oci://HOST/PATH pushes it too
	@$(BIN)/python -m dev.chart dist $(REGISTRY)

$(READY): pyproject.toml requirements/dev.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.12")'
	@echo "Installing into .venv ..."
	@$(PYTHON) -m venv .venv
	@$(BIN)/pip install --quiet --no-deps --requirement requirements/dev.txt
	@$(BIN)/pip install --quiet --no-deps --editable .
	@touch $@

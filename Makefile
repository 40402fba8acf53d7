BIN := .venv/bin
BENCH ?= speed
PARALLEL ?= --numprocesses logical --maxprocesses 4 --dist loadfile

.PHONY: report test test-lowest lab bench docs

report: .venv/core.stamp
	$(BIN)/hitprior report --out report

test: .venv/dev.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest $(PARALLEL)

test-lowest: .venv-lowest/lowest.stamp
	.venv-lowest/bin/pytest $(PARALLEL)

lab: .venv/lab.stamp
	$(BIN)/jupyter lab notebooks

bench: .venv/dev.stamp
	$(BIN)/python -m benchmarks $(BENCH)

docs: .venv/dev.stamp
	$(BIN)/mkdocs build --strict

.venv/%.stamp: pyproject.toml constraints.txt
	sh scripts/install.sh .venv constraints.txt $(filter-out core,$*)
	touch $@

# Each "name>=version" in pyproject.toml becomes name==version.
.venv-lowest/lowest.stamp: pyproject.toml
	rm -rf $(@D)
	grep -oE '"[a-z][][a-z0-9-]*>=[0-9.]+' $< | sed -E 's/^"//; s/\[.*\]//; s/>=/==/' > .venv-lowest.txt
	sh scripts/install.sh $(@D) .venv-lowest.txt dev
	touch $@

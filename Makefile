BIN := .venv/bin
BENCH ?= speed

.PHONY: report test lab bench docs

report: .venv/core.stamp
	$(BIN)/hitprior report --out report

test: .venv/dev.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses logical --maxprocesses 4 --dist loadfile

lab: .venv/lab.stamp
	$(BIN)/jupyter lab notebooks

bench: .venv/dev.stamp
	$(BIN)/python -m benchmarks $(BENCH)

docs: .venv/dev.stamp
	$(BIN)/mkdocs build --strict

.venv/%.stamp: pyproject.toml constraints.txt
	sh scripts/install.sh $(filter-out core,$*)
	touch $@

PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo test lint pytest

setup: .venv/setup.done

demo: .venv/setup.done
	$(BIN)/python train.py system=xlm_unmt data=demo output_dir=outputs/demo

test: .venv/test.done
	$(MAKE) --jobs 2 lint pytest

lint: .venv/test.done
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# In the files' own order, so that the slow ones of tests/cli start first.
pytest: .venv/test.done
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

.venv/setup.done: constraints.txt setup.cfg
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/test.done: .venv/setup.done
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[test]'
	touch $@

PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo test

setup: .venv/setup.done

demo: .venv/setup.done
	$(BIN)/python train.py system=xlm_unmt data=demo output_dir=outputs/demo

test: .venv/test.done
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

.venv/setup.done: constraints.txt setup.cfg
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/test.done: .venv/setup.done
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[test]'
	touch $@

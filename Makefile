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

# gensim has no wheel for Python 3.14 or later, and the C files in its source archive are too old for those. Without
# them it runs Cython again. The archive lacks the source of fastss, which we do not use.
.venv/gensim.done: .venv/setup.done
	rm -rf .venv/gensim
	$(BIN)/pip download --quiet --constraint constraints.txt --no-deps --no-binary gensim --dest .venv/gensim gensim
	tar -xzf .venv/gensim/gensim-*.tar.gz -C .venv/gensim --strip-components 1 --exclude '*.c' --exclude '*.cpp'
	echo 'FastSS = editdist = None' > .venv/gensim/gensim/similarities/fastss.pyx
	$(BIN)/pip install --quiet --constraint constraints.txt .venv/gensim
	rm -rf .venv/gensim
	touch $@

.venv/test.done: .venv/gensim.done
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[test]'
	touch $@

PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: test demo

test: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/pytest --numprocesses 2 --dist loadfile -rfEs

demo: .venv/installed
	$(BIN)/python tools/demo.py

# mmengine asks for opencv-python, which needs libGL. Where that is missing, the headless build takes its place.
.venv/installed: pyproject.toml setup.py
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	$(BIN)/python -c 'import cv2' 2>/dev/null || $(BIN)/python -m pip install --quiet --force-reinstall --no-deps opencv-python-headless
	touch $@

"""MMSeg's test.py, with `--data DIR`. CONFIG may also be the name of a packaged config."""

from mmseg_marine.cli.tools import run_stock_tool

if __name__ == "__main__":
    run_stock_tool("test")

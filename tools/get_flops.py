"""Parameters and multiply-accumulates."""

from mmseg_marine.cli.measuring import get_flops

if __name__ == "__main__":
    get_flops()

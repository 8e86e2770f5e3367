"""Frames per second on a test split of any size."""

from mmseg_marine.cli.measuring import benchmark

if __name__ == "__main__":
    benchmark()

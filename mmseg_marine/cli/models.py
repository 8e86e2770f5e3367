from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from .common import add_command, show


def add_to(commands: Any) -> None:
    fetch = add_command(commands, "fetch", "download what the ready models need, before going offline", _fetch)
    fetch.add_argument("--from", dest="file", type=Path, metavar="FILE", help="keep this file instead of downloading")
    pack = add_command(commands, "pack", "save a model's trained weights as one small file", _pack)
    pack.add_argument("model", metavar="MODEL")
    pack.add_argument("--out", type=Path, required=True, metavar="FILE", help="a new .safetensors file")


def _fetch(args: argparse.Namespace) -> None:
    from ..inference.stored import fetch_backbones

    show(f"Ready to use offline: {', '.join(fetch_backbones(args.file))}")


def _pack(args: argparse.Namespace) -> None:
    from ..inference.stored import pack_model

    pack_model(args.model, args.out)
    show(f"{args.out}: {args.out.stat().st_size / 1e6:.1f} MB")

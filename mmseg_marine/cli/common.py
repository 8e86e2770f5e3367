"""Arguments and output that several commands share."""

from __future__ import annotations

import argparse
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from ..errors import UserError, missing_package
from ..hardware import ENGINES
from ..progress import printable
from ..reports.tables import Table

if TYPE_CHECKING:
    from ..datasets.samples import FolderOptions


@contextmanager
def user_errors() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        # An error from a loading process arrives with its traceback as the message.
        say(f"error: {str(error).rpartition('UserError: ')[2].strip()}")
        sys.exit(2)
    except BrokenPipeError:
        sys.exit(141)
    except OSError as error:
        say(f"error: {error}")
        sys.exit(2)
    except ModuleNotFoundError as error:
        # Without a name, it is an operator that mmcv-lite lacks.
        say(f"error: {missing_package(error.name, 'This command') if error.name else error}")
        sys.exit(2)
    except ImportError as error:
        if "libGL" not in str(error):
            raise
        say("error: OpenCV needs libGL. Run `pip install --force-reinstall --no-deps opencv-python-headless`.")
        sys.exit(2)
    except KeyboardInterrupt:
        say("Interrupted.")
        sys.exit(130)


def add_command(commands: Any, name: str, summary: str, run: Callable[[argparse.Namespace], int | None]) -> Any:
    parser = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
    parser.set_defaults(run=run)
    return parser


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not a whole number above 0")
    return int(text)


def natural(text: str) -> int:
    return 0 if text == "0" else positive(text)


def between(low: float, high: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not low <= float(text) <= high:
            raise argparse.ArgumentTypeError(f"{text} is not from {low} to {high}")
        return float(text)

    return number


def size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)(?:[x×](\d+))?", text.lower())
    if not match:
        raise argparse.ArgumentTypeError(f"{text} is not WIDTHxHEIGHT, such as 512x384")
    return positive(match[1]), positive(match[2] or match[1])


def add_engine_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--engine", choices=ENGINES, help="default: openvino on a CPU, and cuda on a GPU")
    parser.add_argument("--device", metavar="NAME", help="cpu, cuda or cuda:N; default: a GPU if there is one")


def add_folder_options(parser: argparse.ArgumentParser) -> None:
    def listed(text: str) -> list[str]:
        return [part.strip() for part in text.split(",")]

    group = parser.add_argument_group("reading the data folder")
    group.add_argument(
        "--classes", type=listed, metavar="A,B", help="class names in order, or with mask values: land=0,water=#0000ff"
    )
    group.add_argument(
        "--ignore", type=listed, action="extend", default=[], metavar="V,W", help="mask values or names to leave out"
    )
    group.add_argument(
        "--masks-as", choices=["upright", "stored"], help="how labels lie on photos with an EXIF rotation"
    )
    group.add_argument("--skip-bad", action="store_true", help="leave out files with problems instead of stopping")
    group.add_argument("--empty", action="store_true", help="images that have no label show nothing but background")


def folder_options(args: argparse.Namespace) -> FolderOptions:
    from ..datasets.samples import FolderOptions

    return FolderOptions(args.classes, tuple(args.ignore), args.masks_as, args.skip_bad, args.empty)


def say(*lines: str) -> None:
    print(printable("\n".join(lines)), file=sys.stderr, flush=True)


def show(*lines: str) -> None:
    print(printable("\n".join(lines)), flush=True)


def show_table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(heading, list(rows)).cells
    widths = [max(map(len, column)) for column in zip(*table)]
    for first, *others in table:
        show(
            "  ".join(
                [first.ljust(widths[0]), *(text.rjust(width) for text, width in zip(others, widths[1:]))]
            ).rstrip()
        )

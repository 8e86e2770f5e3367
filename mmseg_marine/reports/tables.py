"""A table as CSV, Markdown or LaTeX. Names come from users, and stay text in each."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Sequence
from typing import NamedTuple

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "σ": r"$\sigma$"}
_LATEX |= {"×": r"$\times$", "<": "$<$", ">": "$>$", "|": "$|$", "[": "{[}", **{c: f"\\{c}" for c in "&%$#_{}"}}


def cell(value: object) -> str:
    return "-" if value is None else f"{value:.2f}" if isinstance(value, float) else str(value)


class Table(NamedTuple):
    heading: Sequence[str]
    rows: Sequence[Sequence[object]]

    @property
    def cells(self) -> list[list[str]]:
        return [[" ".join(cell(value).split()) for value in row] for row in (self.heading, *self.rows)]

    def without_empty_columns(self) -> Table:
        kept = [i for i in range(len(self.heading)) if any(row[i] is not None for row in self.rows)]
        return Table([self.heading[i] for i in kept], [[row[i] for i in kept] for row in self.rows])

    def csv(self) -> str:
        def inert(value: object) -> object:
            # A spreadsheet runs a cell that starts as a formula does.
            return f"'{value}" if isinstance(value, str) and re.match(r"\s*[=+\-@]|[\t\r]", value) else value

        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(map(inert, row) for row in (self.heading, *self.rows))
        return text.getvalue()

    def markdown(self) -> str:
        heading, *rows = ([re.sub(r"([\\`*\[\]<>|]|\b_|_\b)", r"\\\1", text) for text in row] for row in self.cells)
        return "".join(f"| {' | '.join(row)} |\n" for row in (heading, ["---"] * len(heading), *rows))

    def latex(self) -> str:
        heading, *rows = (" & ".join(text.translate(str.maketrans(_LATEX)) for text in row) for row in self.cells)
        lines = [rf"\begin{{tabular}}{{l{'r' * (len(self.heading) - 1)}}}", r"\hline", rf"{heading} \\", r"\hline"]
        return "\n".join([*lines, *(rf"{row} \\" for row in rows), r"\hline", r"\end{tabular}", ""])

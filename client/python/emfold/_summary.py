"""Shows paragraphs and tables on a terminal or in a notebook. The service decides their content."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape

from emfold.v1 import summary_pb2


@dataclass(frozen=True)
class Table:
    # It may be empty.
    header: list[str]
    rows: list[list[str]]
    # These are aligned on the left, and the rest on the right.
    label_columns: int

    def text(self) -> str:
        table = [[printable(cell) for cell in row] for row in [self.header, *self.rows] if row]
        widths = [max(map(len, cells)) for cells in zip(*table, strict=True)]
        return "\n".join(
            "  ".join(
                cell.ljust(width) if j < self.label_columns else cell.rjust(width)
                for j, (cell, width) in enumerate(zip(row, widths, strict=True))
            ).rstrip()
            for row in table
        )

    def html(self) -> str:
        body = "".join(self._html_row("td", cells) for cells in self.rows)
        head = self._html_row("th", self.header)
        return f"<table><thead>{head}</thead><tbody>{body}</tbody></table>"

    def _html_row(self, tag: str, cells: list[str]) -> str:
        sides = ["left"] * self.label_columns + ["right"] * len(cells)
        row = "".join(
            f'<{tag} style="text-align:{side};padding-inline:.5em">{escape(cell)}</{tag}>'
            for cell, side in zip(cells, sides, strict=False)
        )
        return f"<tr>{row}</tr>"


@dataclass(frozen=True)
class Paragraph:
    lines: Sequence[str]

    def text(self) -> str:
        return "\n".join(map(printable, self.lines))

    def html(self) -> str:
        return f"<p>{'<br>'.join(map(escape, self.lines))}</p>"


PARTIAL_TABLE = Paragraph(["This table omits some parameters; `model.parameters` has them all."])


@dataclass(frozen=True, repr=False)
class Summary:
    """Prints as text, and shows as tables in a notebook."""

    blocks: Sequence[Paragraph | Table]

    def __repr__(self) -> str:
        return "\n\n".join(filter(None, (block.text() for block in self.blocks)))

    def _repr_html_(self) -> str:
        blocks = "".join(block.html() for block in self.blocks)
        # The classes stop a notebook from typesetting labels that hold dollar signs.
        return f'<div class="tex2jax_ignore mathjax_ignore">{blocks}</div>'


def printable(text: str) -> str:
    return "".join(
        char if char.isprintable() else char.encode("unicode_escape").decode() for char in text
    )


def blocks_of(summary: summary_pb2.Summary) -> Iterator[Paragraph | Table]:
    """Its text and its tables, without its pictures."""
    for block in (block for section in summary.sections for block in section.blocks):
        if text := block.paragraph or block.remark or block.warnings:
            yield Paragraph(text.split("\n"))
        if (table := block.table).rows:
            header, *rows = (
                [cell.text for cell in row.cells] for row in [table.header, *table.rows]
            )
            yield Table(header, rows, table.label_columns)
        if table.is_partial:
            yield PARTIAL_TABLE

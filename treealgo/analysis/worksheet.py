"""What every explanation shows: a few sentences round a table."""

from attrs import frozen

from treealgo.model.nodes import AnyNode
from treealgo.model.schema import Schema
from treealgo.wording.aligning import aligned
from treealgo.wording.outputs import class_texts
from treealgo.wording.values import weight_text


@frozen
class Worksheet:
    """A table with lines `before` and `after` it. The page from `to_html` reads these fields too.

    `words` has the positions of the columns of text; the others hold figures. A row may be short,
    and its last cell then runs on to the end. `marked` rows stand out. Last come the `routes`
    of missing values.
    """

    before: tuple[str, ...] = ()
    header: tuple[str, ...] = ()
    rows: tuple[tuple[str, ...], ...] = ()
    words: tuple[int, ...] = ()
    marked: tuple[int, ...] = ()
    after: tuple[str, ...] = ()
    routes: tuple[str, ...] = ()

    def __str__(self) -> str:
        if not self.rows:
            return "\n".join((*self.before, *self.after))
        blocks = (self.before, self._grid(), (*self.after, *self.routes))
        return "\n\n".join("\n".join(block) for block in blocks if block)

    def _grid(self) -> list[str]:
        figures = set(range(len(self.header))).difference(self.words)
        header, *lines = aligned([self.header, *self.rows], figures).split("\n")
        marked = set(self.marked)
        body = [("* " if row in marked else "  ") + line for row, line in enumerate(lines)]
        return ["  " + header, *body]


def count_columns(node: AnyNode, schema: Schema) -> dict[int, str]:
    """The position and the heading of each class that a node has."""
    texts = class_texts(schema.targets)
    return {k: texts[k] for k, count in enumerate(node.counts) if count}


def count_cells(counts: tuple[float, ...], columns: dict[int, str]) -> list[str]:
    return [weight_text(counts[k]) for k in columns]

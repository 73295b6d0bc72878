"""Parquet, in a file or a folder. Columns keep their types, and text stays text."""

import re
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa

from treealgo.cli.reading.sheet import Sheet, refuse_duplicates, tidy
from treealgo.data.cells import read_cells
from treealgo.errors import DataError
from treealgo.model.schema import Column

_TEXT = (pa.string(), pa.large_string(), pa.string_view())


def read_parquet(place: IO[bytes] | Path, source: str) -> Sheet:
    try:
        table = _table(place)
    except (pa.ArrowException, OSError) as error:
        what = "a folder of Parquet files" if isinstance(place, Path) else "Parquet"
        raise DataError(f"{source} cannot be read as {what}: {error}") from error
    names = list(map(tidy, table.column_names))
    refuse_duplicates(names, source)
    columns = dict(zip(names, table.columns, strict=True))
    declared = {}
    for name, column in columns.items():
        if column.type in _TEXT:
            declared[name] = Column(name, "categorical")
        elif pa.types.is_dictionary(column.type) and column.type.value_type in _TEXT:
            declared[name] = read_cells(name, column).column
        if name in declared:
            columns[name] = column.cast(pa.string())
    saved = (table.schema.pandas_metadata or {}).get("index_columns", [])
    index = tuple(n for n in names if n in saved or re.match("__index_level_|__null_dask_index", n))
    notes = tuple(f"The index {name!r} is not a feature." for name in index)
    lines = np.arange(1, len(table) + 1)
    return Sheet(source, columns, lines, "row", declared=declared, notes=notes, index=index)


def _table(place: IO[bytes] | Path) -> Any:
    from pyarrow import dataset, parquet

    # Spark's INT96 times overflow as nanoseconds, outside the years 1677 to 2262.
    if not isinstance(place, Path):
        return parquet.ParquetFile(place, coerce_int96_timestamp_unit="us").read()
    options = {"format": dataset.ParquetFileFormat(coerce_int96_timestamp_unit="us")}
    found = dataset.dataset(place, partitioning="hive", **options)
    # part.2 comes before part.10, and a part with only gaps in a column does not know its type.
    files = sorted(found.files, key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(20), name))
    schemas = [found.schema, *(part.physical_schema for part in found.get_fragments())]
    schema = pa.unify_schemas(schemas, promote_options="permissive")
    options |= {"partitioning": "hive", "partition_base_dir": str(place)}
    return dataset.dataset(files, schema, **options).to_table()

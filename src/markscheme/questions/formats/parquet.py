"""Parquet, as pandas and Hugging Face write it."""

from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from markscheme.core.text import shorten
from markscheme.questions.findings import Source, Unreadable
from markscheme.questions.formats import Contents
from markscheme.questions.formats.decoding import read_bytes
from markscheme.questions.limits import CONTAINER, check_rows, check_size, check_values


def read(source: Source) -> Contents:
    data = read_bytes(source)
    try:
        records = _records(pq.ParquetFile(pa.BufferReader(data)))
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise Unreadable(
            f"cannot be opened as Parquet ({shorten(str(error), 80)}). Download or save it again."
        ) from error
    return Contents(
        lambda: [[(f"row {n}", row) for n, row in enumerate(records, 1)]], records, lambda: records
    )


def _records(file: Any) -> list[dict[str, Any]]:
    check_rows(file.metadata.num_rows)
    groups = [file.metadata.row_group(n) for n in range(file.num_row_groups)]
    check_size(sum(group.total_byte_size for group in groups))
    check_values(sum(group.column(n).num_values for group in groups for n in range(group.num_columns)))
    names = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]
    if len(set(names)) < len(names):
        raise Unreadable("has two columns of the same name. Rename or remove one.")
    records: list[dict[str, Any]] = []
    size = values = 0
    # A value that repeats is stored once, so the stated size can be far below the real one.
    for batch in file.iter_batches(batch_size=64, columns=names, use_threads=False):
        columns = [_plain(column) for column in batch.columns]
        size += sum(column.nbytes for column in columns)
        values += sum(map(_values, columns))
        check_size(size)
        check_values(values)
        records += pa.RecordBatch.from_arrays(columns, batch.schema.names).to_pylist()
    return records


def _values(column: Any) -> int:
    if pa.types.is_struct(column.type):
        return CONTAINER * len(column) + sum(map(_values, column.flatten()))
    if hasattr(column, "values"):  # Any kind of list or map.
        return CONTAINER * len(column) + _values(column.values)
    return len(column)


def _plain(column: Any) -> Any:
    if pa.types.is_dictionary(column.type):
        return column.dictionary_decode()
    if pa.types.is_float32(column.type):  # By way of its shortest digits, or 0.1 becomes 0.10000000149.
        return column.cast(pa.string()).cast(pa.float64())
    return column

"""A pandas frame as a sheet."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import polars as pl

from truthcast.io.formats.sheet import Sheet, from_frame, numbered


def from_pandas(name: str, frame: Any) -> Sheet:
    """Column by column through NumPy, which needs no pyarrow."""
    if frame.ndim == 1:
        frame = frame.to_frame(frame.name or "outcome")
    if any(level is not None for level in frame.index.names) or frame.index.dtype.kind not in "iu":
        frame = frame.reset_index(allow_duplicates=True)
    labels = [header[-1] or header[0] if isinstance(header, tuple) else header for header in frame]
    columns = {str(index): _from_series(frame.iloc[:, index]) for index in range(len(labels))}
    sheet = from_frame(name, pl.DataFrame(columns), numbered("row", 0), list(map(str, labels)))
    return replace(sheet, integer_headers=frozenset(str(label) for label in labels if isinstance(label, Integral)))


def _from_series(column: Any) -> pl.Series:
    if column.dtype.name == "category":
        column = column.astype(column.dtype.categories.dtype if not column.hasnans else object)
    if column.dtype.kind == "M":
        zone = "UTC" if getattr(column.dtype, "tz", None) else None
        times = column.dt.tz_convert(None) if zone else column
        return pl.Series(times.to_numpy("datetime64[us]")).dt.replace_time_zone(zone)
    if column.dtype.kind == "f":
        return pl.Series(column.to_numpy(float, na_value=float("nan")))
    if column.dtype.kind in "iub" and not column.hasnans:
        return pl.Series(column.to_numpy())
    try:
        codes, values = column.factorize()
    except TypeError:  # lists or arrays
        codes, values = column.map(lambda cell: str(np.asarray(cell).tolist()), na_action="ignore").factorize()
    texts = [str(value).removesuffix(".0") if isinstance(value, float) else str(value) for value in values]
    return pl.Series([*texts, None], dtype=pl.String).gather(codes)

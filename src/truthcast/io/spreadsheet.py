"""Tables as CSV in which users' text stays text when a spreadsheet opens it."""

import io

import polars as pl
import polars.selectors as cs

_SIGN = r"[\x00=+\-@＝＋－＠]"


def to_csv(table: pl.DataFrame) -> bytes:
    """UTF-8 with the mark that Excel needs. Text that would start a formula gets an apostrophe in front.

    NaN and infinities, which a spreadsheet does not have, are left blank.

    >>> to_csv(pl.DataFrame({"name": ["=1+1"], "skill": [-0.5]})).decode("utf-8-sig").split()
    ['"name","skill"', '"\\'=1+1",-0.5']
    """
    text = cs.string() | cs.categorical() | cs.enum()
    safe = table.with_columns(_as_text(text.cast(pl.String)), pl.when(cs.float().is_finite()).then(cs.float()))
    safe.columns = pl.select(_as_text(pl.lit(pl.Series(table.columns, dtype=pl.String)))).to_series().to_list()
    buffer = io.BytesIO()
    safe.write_csv(buffer, include_bom=True, quote_style="non_numeric")
    return buffer.getvalue()


def _as_text(cells: pl.Expr) -> pl.Expr:
    """A spreadsheet set to split at semicolons or tabs ignores our quotes, so a cell can start after those too."""
    return cells.str.replace_all(rf"(^|[;\t\r\n])(['\"\p{{Zs}}]*{_SIGN})", "${1}'${2}")

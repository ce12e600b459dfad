"""Result columns as text. Looking up digits for a whole block is the fastest way to spell them."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

DECIMALS = 7  # Further digits of a probability are rounding noise of the network's arithmetic.
_LAST = 10_000  # One table holds the last four digits, and another all before them.


def with_results(
    rows: Sequence[str],
    results: Sequence[NDArray[Any]],
    *,
    leads: Sequence[str],
    missing: str,
    end: str,
) -> bytes:
    """Each of `rows`, then its `results` with each behind its lead, then `end`; as UTF-8.

    Results are booleans or probabilities, and NaN is spelt as `missing`. Leads are printable ASCII.
    """
    fields = []
    for lead, values in zip(leads, results, strict=True):
        fields += [np.full(len(rows), lead.encode()), *_spell(values, missing)]
    fields.append(np.full(len(rows), f"{end}\x01".encode()))
    # The fields have fixed widths, and NUL fills the shorter values.
    tails = np.rec.fromarrays(fields).tobytes().replace(b"\0", b"").split(b"\x01")
    # Rows are encoded one by one, as a single emoji would widen a joined string fourfold.
    parts = [b""] * (2 * len(rows))
    parts[::2], parts[1::2] = map(str.encode, rows), tails[:-1]
    return b"".join(parts)


def _spell(values: NDArray[Any], missing: str) -> list[NDArray[np.bytes_]]:
    if values.dtype == bool:
        return [np.where(values, b"true", b"false")]
    known = ~np.isnan(values)
    units = np.rint(np.where(known, values, 0) * 10**DECIMALS).astype(np.int32)
    tables = zip(_digits(missing), np.divmod(units, _LAST), strict=True)
    return [table.take(np.where(known, places, -1)) for table, places in tables]


@cache
def _digits(missing: str) -> tuple[NDArray[np.bytes_], NDArray[np.bytes_]]:
    """Each table ends with its part of `missing`."""
    firsts = [f"{number / 1000:.3f}" for number in range(1001)]
    lasts = [f"{number:04}" for number in range(_LAST)]
    return np.array([*firsts, missing], "S"), np.array([*lasts, ""], "S")

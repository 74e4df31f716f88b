"""pandas support: a column of `Cards` at eight bytes a row, and CSV files with their source."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray, ExtensionDtype, take
from pandas.api.indexers import check_array_indexer

from rangerlab.deck import Cards, cards
from rangerlab.deck.masks import Masks
from rangerlab.files import PathLike, replacing

CSV_FORMAT = 1
_MISSING = np.uint64(2**63)  # no card has this bit
_ROWS_AT_ONCE = 50_000


class CardsDtype(ExtensionDtype):
    """The dtype of a column of `Cards`."""

    name = "cards"
    type = Cards

    @classmethod
    def construct_array_type(cls) -> "Any":
        return CardsArray


class CardsArray(ExtensionArray):
    """`Cards` stored as masks. `column.astype("uint64")` gives the masks."""

    def __init__(self, masks: Masks) -> None:
        self.masks = masks

    @classmethod
    def _from_sequence(cls, scalars: Any, *, dtype: Any = None, copy: bool = False) -> "CardsArray":
        masks = [_MISSING if pd.isna(item) is True else int(cards(item)) for item in scalars]
        return cls(np.array(masks, np.uint64))

    @classmethod
    def _from_factorized(cls, values: Masks, original: Any) -> "CardsArray":
        return cls(values)

    @classmethod
    def _concat_same_type(cls, to_concat: Sequence["CardsArray"]) -> "CardsArray":
        return cls(np.concatenate([array.masks for array in to_concat]))

    def _values_for_factorize(self) -> tuple[Masks, Any]:
        return self.masks, _MISSING

    def _values_for_argsort(self) -> Masks:
        return self.masks

    @property
    def dtype(self) -> CardsDtype:
        return CardsDtype()

    @property
    def nbytes(self) -> int:
        return self.masks.nbytes

    def __len__(self) -> int:
        return len(self.masks)

    def __getitem__(self, rows: Any) -> Any:
        if pd.api.types.is_integer(rows):
            mask = self.masks[rows]
            return np.nan if mask == _MISSING else Cards.from_mask(int(mask))
        return CardsArray(self.masks[check_array_indexer(self.masks, rows)])

    def __setitem__(self, rows: Any, value: Any) -> None:
        one = isinstance(value, str | Cards) or not pd.api.types.is_list_like(value)
        masks = self._from_sequence([value] if one else value).masks
        self.masks = self.masks.copy()  # the results own the masks that a frame starts with
        self.masks[check_array_indexer(self.masks, rows)] = masks[0] if one else masks

    def __iter__(self) -> Iterator[Any]:
        masks = map(int, self.masks)
        return (np.nan if mask == _MISSING else Cards.from_mask(mask) for mask in masks)

    def __eq__(self, other: object) -> Any:
        if isinstance(other, pd.Series | pd.Index | pd.DataFrame):
            return NotImplemented
        if isinstance(other, str | Cards):
            return self.masks == int(cards(other))
        return (self.masks == self._from_sequence(other).masks) & ~self.isna()

    __hash__ = None  # type: ignore[assignment]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        if dtype is not None and np.dtype(dtype).kind in "iu":
            return self.masks.astype(dtype)
        return np.fromiter(self, object, len(self))

    def isin(self, values: Any) -> Any:
        return np.isin(self.masks, self._from_sequence(values).masks)

    def isna(self) -> Any:
        return self.masks == _MISSING

    def copy(self) -> "CardsArray":
        return CardsArray(self.masks.copy())

    def take(
        self, indexer: Any, *, allow_fill: bool = False, fill_value: Any = None
    ) -> "CardsArray":
        filler = self._from_sequence([fill_value]).masks[0]
        taken = take(self.masks, indexer, allow_fill=allow_fill, fill_value=filler)
        return CardsArray(np.asarray(taken, np.uint64))

    def _formatter(self, boxed: bool = False) -> Any:
        return str


def save_table(table: pd.DataFrame, path: PathLike) -> None:
    """Write a table from `compare`, `sweep` or `Results.frame` as CSV, with readable cards.

    The rules, strategies, seed and package version in `table.attrs` become the last columns, so the
    file opens with a plain `pandas.read_csv` or a spreadsheet.
    """
    if not isinstance(table, pd.DataFrame):
        raise TypeError(f"save_table takes a DataFrame, not {type(table).__name__}")
    about = {**table.attrs, "format": CSV_FORMAT}
    source = {f"{'run_' * (name in table)}{name}": str(value) for name, value in about.items()}
    named = any(name is not None for name in table.index.names)
    with replacing(path) as file:
        file.write("\ufeff".encode())  # without this mark, spreadsheets garble the suit symbols
        for start in range(0, max(1, len(table)), _ROWS_AT_ONCE):
            rows = table.iloc[start : start + _ROWS_AT_ONCE].assign(**source)
            file.write(rows.to_csv(index=named, header=not start, lineterminator="\n").encode())

"""Kernels on text, which is read as Unicode code points."""

from abc import abstractmethod
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from mercer.arrays import Precision
from mercer.errors import InvalidInput
from mercer.gram.base import Gram
from mercer.gram.composite import MappedGram, SumGram
from mercer.gram.linear import LinearGram
from mercer.gram.strings import SubstringCounter
from mercer.gram.subsequences import SubsequenceGram
from mercer.kernels.base import Kernel
from mercer.limits import require_within
from mercer.rows import Rows


class StringKernel(Kernel):
    """A kernel on one text column. On several, it is the mean over them."""

    length_limit: ClassVar[str] = "max_string_length"

    length: int = Field(3, ge=1, le=100, description="The characters in each piece compared.")
    normalize: bool = Field(True, description="Divide by √(k(x, x) k(y, y)).")

    @property
    def reads_text(self) -> bool:
        return True

    def gram(self, rows: Rows, precision: Precision = np.float64) -> Gram[Any]:
        if not rows.texts:
            raise InvalidInput(
                "no_text",
                f"The {self.type} kernel compares text, and its rows have none. Send strings as "
                "rows, name a text column in `columns`, or choose a kernel on numbers such as rbf.",
            )
        self._checked(rows)
        grams = [self._column_gram(rows, column) for column in rows.texts]
        mean = grams[0] if len(grams) == 1 else SumGram(grams, [1 / len(grams)] * len(grams))
        return MappedGram(mean, self._checked)

    @abstractmethod
    def _column_gram(self, rows: Rows, column: str) -> Gram[Any]:
        """The kernel on one of the text columns."""

    def _checked(self, rows: Rows) -> Rows:
        for name, column in rows.texts.items():
            longest = max(map(len, column), default=0)
            subject = f"The longest string that the {self.type} kernel reads in column {name!r}"
            require_within(self.length_limit, longest, subject, "Shorten it")
        return rows


class Spectrum(StringKernel):
    """The dot product of the counts of all substrings of `length` characters."""

    type: Literal["spectrum"] = "spectrum"

    def _column_gram(self, rows: Rows, column: str) -> Gram[Any]:
        counter = SubstringCounter(rows.texts[column], self.length, self.normalize)
        return LinearGram(counter.counts, lambda queries: counter.count(queries.texts[column]))


class Subsequence(StringKernel):
    """Σ decay^(span in x + span in y), over the common subsequences of `length` characters."""

    length_limit: ClassVar[str] = "max_subsequence_length"

    type: Literal["subsequence"] = "subsequence"
    decay: float = Field(0.5, gt=0, le=1, description="The weight of each character spanned.")

    def _column_gram(self, rows: Rows, column: str) -> Gram[Any]:
        return SubsequenceGram(rows, column, self.length, self.decay, self.normalize)

"""One-row requests that are waiting together, answered by one call of their model.

Nothing is held back: a batch is whatever arrived in one turn of the event loop. A call on sixteen
rows costs little more than a call on one, so throughput rises just when there is a queue.
"""

import asyncio
from contextlib import suppress
from typing import Any

from mercer.model import Model, Prediction

Row = list[float]
Waiter = asyncio.Future[Prediction | None]

_NUMBERS = frozenset([int, float])


def is_plain_row(X: list[Any]) -> bool:
    """Whether `X` is one row of numbers, which means the same beside any other such row."""
    return len(X) == 1 and type(X[0]) is list and _NUMBERS.issuperset(map(type, X[0]))


class Batcher:
    def __init__(self) -> None:
        self._batches: dict[tuple[Model, bool], list[tuple[Row, Waiter]]] = {}

    def join(self, model: Model, row: Row, scores: bool) -> Waiter:
        """The row's prediction, or None if it has to be asked for alone."""
        loop = asyncio.get_running_loop()
        if not self._batches:
            loop.call_soon(self._answer_all)
        waiter: Waiter = loop.create_future()
        self._batches.setdefault((model, scores), []).append((row, waiter))
        return waiter

    def _answer_all(self) -> None:
        batches, self._batches = self._batches, {}
        for (model, scores), batch in batches.items():
            joint = _clean_answer(model, [row for row, _ in batch], scores)
            for position, (_, waiter) in enumerate(batch):
                if not waiter.cancelled():
                    waiter.set_result(joint and _one_row(joint, slice(position, position + 1)))


def _clean_answer(model: Model, rows: list[Row], scores: bool) -> Prediction | None:
    """None after any error or warning, since it belongs only to the request that caused it."""
    with suppress(Exception):
        prediction = model.answer(rows, scores=scores)
        if not prediction.warnings and len(prediction.predictions) == len(rows):
            return prediction
    return None


def _one_row(joint: Prediction, row: slice) -> Prediction:
    probabilities = None if joint.probabilities is None else joint.probabilities[row]
    scores = None if joint.scores is None else joint.scores[row]
    return Prediction(joint.predictions[row], [], joint.classes, probabilities, scores)

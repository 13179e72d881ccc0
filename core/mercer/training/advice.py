"""What a model's own scores say that its user should know."""

from collections.abc import Iterator

from mercer.card import CardMetrics
from mercer.errors import Notice
from mercer.selection.calibration import Calibration

_OVERFITTING_GAP = 0.1


def advise(scores: CardMetrics, calibration: Calibration | None) -> Iterator[Notice]:
    if scores.cv_selected:
        yield Notice(
            code="selected_score",
            message="Tuning selected this model for its `cv` score, so that score is optimistic. "
            "Evaluate on new rows for an unbiased one.",
        )
    for name in ("accuracy", "r2") if scores.cv else ():
        train, held_out = getattr(scores.train, name), getattr(scores.cv, name)
        if train is not None and held_out is not None and train - held_out > _OVERFITTING_GAP:
            yield Notice(
                code="overfitting",
                message=f"The {name} is {train:.3f} on the training rows and {held_out:.3f} on "
                "held-out ones. Expect the second on new rows. A smoother model (lower `C` or "
                "`gamma`, higher `alpha`) or more rows may close the gap.",
            )
    if calibration is not None and not calibration.slopes.any():
        yield Notice(
            code="uninformative_scores",
            message="On held-out rows the scores said nothing about the class, so every row gets "
            "the classes' overall frequencies as its probabilities. Try `tune`.",
        )

"""Fashion-MNIST, where kernel values are the whole cost: rbf, C = 10, pixels / 255."""

from collections.abc import Iterator

from benchmarks import datasets
from benchmarks.arena import Arena
from benchmarks.contenders import SKLEARN, Svm, Tables
from benchmarks.harness import Options, Result

_TABLES = Tables("Fashion-MNIST: fitting", "Fashion-MNIST: batch prediction", floor=True)
_MODEL = Svm("SVC", {"C": 10})
_CASES = {
    "two classes 12,000 × 784": (datasets.T_SHIRT, datasets.SHIRT),
    "ten classes 60,000 × 784": tuple(range(10)),
}


def run(options: Options) -> Iterator[Result]:
    """scikit-learn sits out the full set: it is the slower peer here, and would take minutes."""
    for case in filter(options.wants, _CASES):
        contenders = _MODEL.contenders(datasets.fashion_mnist(options, _CASES[case]), _TABLES)
        if len(_CASES[case]) > 2:
            contenders = [contender for contender in contenders if contender.side != SKLEARN]
        with Arena(options.cap or 180, budget=4) as arena:  # New processes, for a true memory peak.
            yield from arena.compare(case, contenders, memory=True)

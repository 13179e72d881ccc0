import subprocess
import sys
import textwrap

import numpy as np
import pytest
from sklearn.datasets import make_classification

import mercer
from mercer import threads
from mercer.errors import Cancelled, InvalidInput
from mercer.kernels import Rbf
from mercer.learners.svm import Classifier
from mercer.monitor import Monitor
from tests.solver.oracle import fit

X, y = make_classification(6000, n_informative=6, n_classes=3, flip_y=0.1, random_state=0)


def test_progress_rises_to_one():
    seen = []
    fit(Classifier(2), Rbf(), X, y % 2, monitor=Monitor(seen.append))
    assert len(seen) > 3
    assert seen == sorted(seen)
    assert seen[-1] == pytest.approx(1)


def test_a_request_to_stop_ends_every_pair():
    seen = []
    with pytest.raises(Cancelled):
        fit(Classifier(3), Rbf(), X, y, monitor=Monitor(seen.append, lambda: bool(seen)))
    assert max(seen) < 0.9
    assert threads.available() == threads.cores()


def test_a_passed_deadline_is_not_converged():
    with pytest.raises(InvalidInput, match="time limit") as refusal:
        fit(Classifier(3), Rbf(), X, y, monitor=Monitor(time_limit=1e-9))
    assert refusal.value.code == "not_converged"


def test_the_answer_does_not_depend_on_how_threads_are_scheduled():
    alone = fit(Classifier(3), Rbf(), X, y)
    for crowded in threads.spread(lambda _: fit(Classifier(3), Rbf(), X, y), range(3)):
        np.testing.assert_array_equal(crowded.coefficients.toarray(), alone.coefficients.toarray())


def test_kept_values_stay_within_their_budget_and_change_nothing():
    program = """
        import os, tracemalloc
        os.environ["MERCER_KERNEL_CACHE_BYTES"] = "4000000"
        import numpy as np
        from mercer.kernels import Rbf
        from mercer.learners.svm import Classifier
        from tests.solver.oracle import classifier_violation, fit

        X = np.random.default_rng(0).normal(size=(9000, 150))
        y = (X[:, 0] > 0).astype(int)
        X[:, :20] += y[:, None]
        fit(Classifier(2), Rbf(), X[:500], y[:500])
        tracemalloc.start()
        fitted = fit(Classifier(2), Rbf(), X, y)
        print(tracemalloc.get_traced_memory()[1], classifier_violation(fitted, X, y, 1))
    """
    printed = subprocess.check_output([sys.executable, "-c", textwrap.dedent(program)], text=True)
    peak, violation = map(float, printed.split())
    assert peak < 4 * 9000**2 / 5
    assert violation <= 1e-3


def test_a_fit_that_clearly_cannot_finish_is_refused_before_it_starts():
    rng = np.random.default_rng(0)
    rows, labels = rng.normal(size=(1_500_000, 2)), rng.integers(0, 2, 1_500_000)
    with pytest.raises(InvalidInput, match=r"would take at least .* Set `approximate`") as refusal:
        mercer.train(rows, labels, time_limit=20)
    assert refusal.value.code == "not_converged"


def test_many_rows_with_little_support_are_not_refused():
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 2, 200_000)
    rows = rng.normal(size=(200_000, 2)) + 8 * labels[:, None]
    assert mercer.train(rows, labels, time_limit=30).card.n_support < 1000

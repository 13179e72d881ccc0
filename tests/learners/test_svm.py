import numpy as np
import pytest
from scipy.sparse import csr_array, csr_matrix, random_array
from sklearn import svm
from sklearn.datasets import load_digits, make_circles, make_classification

from mercer.errors import InvalidInput
from mercer.kernels import Linear, Polynomial, Precomputed, Rbf, Sigmoid
from mercer.learners.base import Sample
from mercer.learners.svm import Classifier, OutlierDetector, Regressor
from mercer.learners.voting import class_scores
from mercer.monitor import Monitor
from mercer.rows import Rows
from tests.learners.fitting import outputs
from tests.solver.oracle import fit

TOL = 1e-6
X, y = make_classification(400, 8, flip_y=0.0, class_sep=0.6, shuffle=False, random_state=0)
VALUES = np.sin(X[:, 0]) + 0.3 * X[:, 1] + 0.2 * np.random.default_rng(0).normal(size=len(X))
WIDE = csr_array(random_array((len(X), 1500), density=0.02, rng=0) * 2)

FORMULATIONS = {
    "C": (Classifier(2, 1, tol=TOL), svm.SVC(C=1), y),
    "C=100": (Classifier(2, 100, tol=TOL), svm.SVC(C=100), y),
    "nu": (Classifier(2, nu=0.5, tol=TOL), svm.NuSVC(nu=0.5), y),
    "epsilon": (Regressor(1, 0.1, tol=TOL), svm.SVR(C=1), VALUES),
    "epsilon, C=100": (Regressor(100, 0.1, tol=TOL), svm.SVR(C=100), VALUES),
    "nu regression": (Regressor(1, nu=0.4, tol=TOL), svm.NuSVR(C=1, nu=0.4), VALUES),
    "nu=1, C=100": (Regressor(100, nu=1, tol=TOL), svm.NuSVR(C=100, nu=1), VALUES),
    "one class": (OutlierDetector(0.2, TOL), svm.OneClassSVM(nu=0.2), None),
}


def decisions(peer, X):
    return getattr(peer, "decision_function", peer.predict)(X)


@pytest.mark.parametrize("vectors", [X, WIDE], ids=["dense", "sparse"])
@pytest.mark.parametrize("name", FORMULATIONS)
def test_every_formulation_matches_scikit_learn(name, vectors):
    learner, peer, targets = FORMULATIONS[name]
    theirs = vectors if isinstance(vectors, np.ndarray) else csr_matrix(vectors)
    peer.set_params(gamma=0.1, tol=TOL).fit(theirs, targets)
    ours = outputs(fit(learner, Rbf(gamma=0.1), vectors, targets), vectors * 0.9)[:, 0]
    np.testing.assert_allclose(ours, decisions(peer, theirs * 0.9), atol=1e-3)


@pytest.mark.parametrize(
    ("kernel", "parameters"),
    [
        (Linear(), {"kernel": "linear"}),
        (Polynomial(), {"kernel": "poly", "coef0": 1}),
        (Rbf(sigma=2.0), {"gamma": 0.125}),
        (Sigmoid(gamma=0.005), {"kernel": "sigmoid", "gamma": 0.005}),
    ],
)
def test_every_kernel_matches_scikit_learn_at_the_default_tolerance(kernel, parameters):
    peer = svm.SVC(tol=TOL, **parameters).fit(X, y)
    ours = outputs(fit(Classifier(2), kernel, X, y), X)[:, 0]
    np.testing.assert_allclose(ours, peer.decision_function(X), rtol=5e-3, atol=1e-2)


def test_a_precomputed_matrix_gives_the_fit_of_its_kernel():
    queries = X[:9] * 0.5
    ours = outputs(fit(Classifier(2, tol=TOL), Precomputed(), X @ X.T, y), queries @ X.T)[:, 0]
    peer = svm.SVC(kernel="linear", tol=TOL).fit(X, y)
    np.testing.assert_allclose(ours, peer.decision_function(queries), atol=1e-3)


def test_many_classes_match_scikit_learn():
    digits, labels = load_digits(return_X_y=True)
    fitted = fit(Classifier(10, 0.1), Rbf(), digits, labels)
    peer = svm.SVC(C=0.1, decision_function_shape="ovo", break_ties=False).fit(digits, labels)
    ours = outputs(fitted, digits)
    np.testing.assert_allclose(ours, -peer.decision_function(digits), atol=5e-3)
    np.testing.assert_array_equal(fitted.fitted, class_scores(ours, 10).argmax(axis=1))
    np.testing.assert_allclose(fitted.outputs(np.arange(50)), ours[:50], atol=1e-4)


@pytest.mark.parametrize("name", FORMULATIONS)
def test_whole_number_weights_equal_repeated_rows(name):
    learner, _, targets = FORMULATIONS[name]
    weights = np.random.default_rng(1).integers(0, 4, len(X))
    copies = np.repeat(np.arange(len(X)), weights)
    repeated = fit(learner, Rbf(), X[copies], None if targets is None else targets[copies])
    weighted = fit(learner, Rbf(), X, targets, weights)
    np.testing.assert_allclose(outputs(weighted, X), outputs(repeated, X), atol=1e-3)


@pytest.mark.parametrize("name", FORMULATIONS)
def test_a_warm_start_from_other_rows_and_bounds_reaches_the_same_optimum(name):
    learner, _, targets = FORMULATIONS[name]
    sample = Sample(Rbf(gamma=0.1), Rows(X), fits=3)
    weights = np.ones(len(X))
    other = learner.fit(sample, targets, 0.3 * (np.arange(len(X)) % 5 > 0), monitor=Monitor())
    warm = learner.fit(sample, targets, weights, start=other, monitor=Monitor())
    cold = learner.fit(sample, targets, weights, monitor=Monitor())
    np.testing.assert_allclose(outputs(warm, X), outputs(cold, X), atol=1e-3)


def test_nu_of_one_puts_every_row_at_its_bound():
    balanced = np.arange(len(X)) % 2
    for learner, targets in [(Classifier(2, nu=1), balanced), (OutlierDetector(1), None)]:
        fitted = fit(learner, Rbf(gamma=0.1), X + 2 * balanced[:, None], targets)
        sizes = np.abs(fitted.coefficients.toarray())
        np.testing.assert_allclose(sizes, np.full((len(X), 1), sizes[0]))
        assert np.isfinite(fitted.intercepts).all()


@pytest.mark.parametrize(
    ("kernel", "least", "most"), [(Linear(), 0.3, 0.7), (Rbf(), 1, 1), (Polynomial(degree=2), 1, 1)]
)
def test_only_curved_kernels_separate_the_circles(kernel, least, most):
    points, ring = make_circles(300, noise=0.05, factor=0.4, random_state=0)
    assert least <= np.mean(fit(Classifier(2), kernel, points, ring).fitted == ring) <= most


def test_the_hard_margin_has_no_row_inside_it():
    points, ring = make_circles(600, noise=0.05, factor=0.5, random_state=0)
    margins = outputs(fit(Classifier(2, np.inf), Rbf(), points, ring), points)[:, 0] * (
        2 * ring - 1
    )
    assert margins.min() == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize(
    ("kernel", "rows", "labels"),
    [
        (Linear(), X, y),
        (Linear(), *make_classification(6000, random_state=0)),
        (Rbf(), np.vstack([X, X[:1]]), np.append(y, 1 - y[0])),
        (Rbf(), *make_circles(2000, noise=0.3, random_state=0)),
    ],
)
def test_a_hard_margin_on_overlapping_classes_is_refused(kernel, rows, labels):
    with pytest.raises(InvalidInput, match="finite `C`") as refusal:
        fit(Classifier(2, np.inf), kernel, rows, labels)
    assert refusal.value.code == "not_separable"


def test_a_nu_that_leaves_no_margin_is_refused():
    with pytest.raises(InvalidInput, match="Raise `nu`"):
        fit(Classifier(2, nu=0.02), Linear(), X, y)


def test_an_offset_does_not_change_a_linear_fit():
    near = outputs(fit(Classifier(2, tol=TOL), Linear(), X, y), X)
    far = outputs(fit(Classifier(2, tol=TOL), Linear(), X + 1.7e9, y), X + 1.7e9)
    np.testing.assert_allclose(far, near, atol=1e-3)


def test_a_large_model_predicts_within_a_tenth_of_the_tolerance_in_any_batch():
    rows, labels = make_classification(3000, flip_y=0.2, random_state=0)
    fitted = fit(Classifier(2), Rbf(), rows, labels)
    queries = np.vstack([rows[:700], np.full(20, 1e30), np.full(20, -1e300)])
    exact = Rbf(gamma=fitted.sample.kernel.gamma).gram(Rows(rows))
    expected = exact.apply(fitted.support, fitted.coefficients, exact.prepare(Rows(queries)))
    together = outputs(fitted, queries)
    np.testing.assert_allclose(together, expected + fitted.intercepts, atol=1e-4)
    np.testing.assert_array_equal(outputs(fitted, queries[600:601]), together[600:601])


@pytest.mark.parametrize("learner", [Classifier(2, 1e308), Regressor(1e308)])
def test_a_bound_that_overflows_is_refused(learner):
    with pytest.raises(InvalidInput, match="Lower `C`"):
        fit(learner, Rbf(), X, y, np.full(len(X), 2.0))


@pytest.mark.parametrize("C", [1e30, 1e150])
def test_a_huge_bound_that_is_never_reached_gives_the_hard_margin(C):
    points, ring = make_circles(600, noise=0.05, factor=0.5, random_state=0)
    soft, hard = (fit(Classifier(2, bound), Rbf(), points, ring) for bound in (C, np.inf))
    np.testing.assert_allclose(outputs(soft, points), outputs(hard, points), atol=0.05)

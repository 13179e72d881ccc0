import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import make_blobs, make_moons

import mercer
from mercer.errors import InvalidInput, LimitExceeded
from mercer.limits import limits
from mercer.workbench import check_psd, kernel_matrix
from tests.kernels.oracles import neighbour_distances

both_kernels = pytest.mark.parametrize("kernel", ["cluster", "manifold"])
MOONS = make_moons(200, noise=0.05, random_state=0)[0]


def one_label_per_class(y):
    firsts = np.unique(y, return_index=True)[1]
    return [int(label) if row in firsts else None for row, label in enumerate(y)]


def accuracy_on_new_moons(kernel, noise, seed):
    X, y = make_moons(202, noise=noise, random_state=seed)
    new_X, new_y = make_moons(500, noise=noise, random_state=1000 + seed)
    return np.mean(mercer.train(X, one_label_per_class(y), kernel=kernel).predict(new_X) == new_y)


@both_kernels
def test_two_labels_are_enough_for_clean_moons_on_every_seed(kernel):
    assert min(accuracy_on_new_moons(kernel, 0.05, seed) for seed in range(20)) >= 0.95


@both_kernels
def test_two_labels_are_enough_for_noisy_moons_on_average(kernel):
    assert np.mean([accuracy_on_new_moons(kernel, 0.1, seed) for seed in range(20)]) >= 0.95


def test_the_step_keeps_one_component_for_each_class():
    X, y = make_blobs(150, centers=[[0, 0], [6, 0], [0, 6]], cluster_std=0.5, random_state=0)
    model = mercer.train(X, one_label_per_class(y), kernel="cluster", task="classification")
    assert model.kernel.components == 3
    assert np.mean(model.predict(X) == y) >= 0.98


@pytest.mark.parametrize(("kernel", "factor"), [("cluster", 1), ("manifold", 0.1)])
def test_the_default_base_is_as_wide_as_the_spacing_of_the_rows(kernel, factor):
    _, scale = neighbour_distances(MOONS)
    for written in (kernel, {"type": kernel, "base": "rbf"}):
        assert kernel_matrix(written, MOONS).kernel.base.gamma == pytest.approx(factor / scale)


@pytest.mark.parametrize(
    "written", [{"type": "cluster", "transfer": "linear"}, {"type": "manifold", "strength": 0}]
)
def test_the_neutral_setting_gives_back_the_base(written):
    answer = kernel_matrix(written, MOONS)
    assert_allclose(answer.matrix, kernel_matrix(answer.kernel.base, MOONS).matrix, atol=1e-9)


@both_kernels
class TestBothKernels:
    def test_an_offset_changes_nothing(self, kernel):
        expected = kernel_matrix(kernel, MOONS).matrix
        assert_allclose(kernel_matrix(kernel, MOONS + 1e6).matrix, expected, atol=1e-5)

    def test_the_matrix_passes_the_check_despite_round_off(self, kernel):
        assert check_psd(kernel=kernel, X=MOONS).is_psd

    def test_a_far_point_is_like_none_of_the_rows(self, kernel):
        assert_allclose(kernel_matrix(kernel, MOONS, [1e4, 1e4]).matrix, 0, atol=1e-12)

    @pytest.mark.parametrize(
        "X", [[[1.0]], [[1.0], [2.0]], [[3.0]] * 8, [[0.0]] * 9 + [[1.0]] * 9], ids=len
    )
    def test_few_rows_and_copies_are_harmless(self, kernel, X):
        report = check_psd(kernel=kernel, X=X)
        assert report.is_psd
        assert report.max_eigenvalue > 0

    def test_text_is_learnt_through_a_string_base(self, kernel):
        chains = ["abcdefghijklmnop", "ABCDEFGHIJKLMNOP"]
        X = [chain[start : start + 6] for chain in chains for start in range(11)]
        y = one_label_per_class(np.repeat([0, 1], 11))
        short_chains = {"neighbors": 2} if kernel == "manifold" else {}
        model = mercer.train(X, y, kernel={"type": kernel, "base": "spectrum", **short_chains})
        assert model.predict(["lmnop", "LMNOP"]).tolist() == [0, 1]

    def test_rows_past_the_limit_are_refused(self, kernel):
        with pytest.raises(LimitExceeded, match="MERCER_MAX_GRAPH_ROWS"):
            kernel_matrix(kernel, np.zeros((limits().max_graph_rows + 1, 2)))

    def test_a_base_that_cannot_serve_is_named(self, kernel):
        with pytest.raises(InvalidInput, match="`base`"):
            kernel_matrix({"type": kernel, "base": {"type": "sigmoid", "gamma": 3}}, MOONS)

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics.pairwise import rbf_kernel

from mercer.errors import InvalidInput, LimitExceeded
from mercer.tables import read_table
from mercer.workbench import Asymmetry, check_psd

LOOKS_PSD = np.array([[1, 0.9, 0.1], [0.9, 1, 0.9], [0.1, 0.9, 1]])
LARGE = 1001


def low_rank(size, seed, dtype=np.float64):
    factor = np.random.default_rng(seed).normal(size=(size, 1 + seed % 5)).astype(dtype)
    return factor @ factor.T


def indefinite(size, seed):
    """A PSD matrix with one direction pushed down, by anything from a lot to very little."""
    random = np.random.default_rng(100 + seed)
    direction = random.normal(size=size) * (np.arange(size) >= seed % 3 * size // 3)
    matrix = rbf_kernel(random.normal(size=(size, 2))) if size > 100 else low_rank(size, seed)
    return matrix - 10.0 ** -(seed % 8) * np.outer(direction, direction)


def assert_refuted(report, matrix):
    assert (report.is_psd, report.is_symmetric, report.mercer) == (False, True, "invalid")
    assert np.linalg.norm(report.witness) == pytest.approx(1)
    value = report.witness @ matrix @ report.witness
    assert value < 0
    assert report.witness_value == pytest.approx(value, rel=1e-3, abs=0)


@pytest.mark.parametrize("vector", [np.array([1e8 + 1, 2e8 + 3, 3e8 + 7]) / 7, np.ones(3)])
def test_round_off_does_not_look_indefinite(vector):
    report = check_psd(np.outer(vector, vector))
    assert (report.is_psd, report.rank, report.mercer) == (True, 1, "unrefuted")
    assert report.witness is None


@pytest.mark.parametrize("scale", [1, 1e-12, 1e-300, 1e300])
def test_a_small_matrix_does_not_look_psd(scale):
    report = check_psd(LOOKS_PSD * scale, repair="clip")
    assert_refuted(report, LOOKS_PSD * scale)
    assert report.min_eigenvalue / scale == pytest.approx(-0.22377, abs=1e-5)
    assert report.repair_distance / scale == pytest.approx(0.22377, abs=1e-5)
    assert not report.warnings


@pytest.mark.parametrize("size", [4, LARGE])
@pytest.mark.parametrize("scale", [0, 1e-300, 1e300])
def test_scaling_a_psd_matrix_keeps_it_psd(size, scale):
    assert check_psd(low_rank(size, 2) * scale).is_psd


def test_the_sigmoid_kernel_is_refuted_on_two_points():
    sigmoid = {"type": "sigmoid", "gamma": 1}
    report = check_psd(kernel=sigmoid, X=[[1], [2]])
    assert_refuted(report, np.tanh([[1, 2], [2, 4]]))
    assert report.min_eigenvalue == pytest.approx(-0.0909, abs=1e-4)
    assert check_psd(kernel=sigmoid, X=[[1]]).mercer == "unrefuted"


@pytest.mark.parametrize("size", [8, 40, LARGE])
@pytest.mark.parametrize("seed", range(8))
def test_every_witness_is_a_proof(size, seed):
    matrix = indefinite(size, seed)
    assert_refuted(check_psd(matrix), matrix)


@pytest.mark.parametrize("place", [0, LARGE - 1])
def test_a_negative_diagonal_is_found_at_either_end(place):
    matrix = np.eye(LARGE)
    matrix[place, place] = -1
    report = check_psd(matrix)
    assert_refuted(report, matrix)
    assert abs(report.witness[place]) == 1


def test_a_zero_pivot_is_no_refutation():
    report = check_psd(np.diag([1.0, 0.0] * LARGE)[:LARGE, :LARGE], tolerance=0)
    assert (report.is_psd, report.eigenvalues) == (True, None)


def test_a_large_matrix_has_a_spectrum_only_on_request():
    matrix = low_rank(LARGE, 2)
    assert check_psd(matrix).rank is None
    report = check_psd(matrix, spectrum=True)
    assert (report.is_psd, report.rank) == (True, 3)
    assert_allclose(report.eigenvalues, np.linalg.eigvalsh(matrix), atol=report.tolerance)
    assert report.max_eigenvalue == report.eigenvalues[-1]


@pytest.mark.parametrize("size", [30, LARGE])
def test_float32_is_judged_at_its_own_round_off(size):
    matrix = low_rank(size, 3, np.float32)
    assert check_psd(matrix).is_psd
    assert not check_psd(matrix.astype(np.float64)).is_psd
    assert not check_psd(matrix - np.float32(0.05) * np.eye(size, dtype=np.float32)).is_psd


@pytest.mark.parametrize("size", [5, LARGE])
def test_an_asymmetric_matrix_is_answered_with_its_worst_pair(size):
    matrix = np.eye(size)
    matrix[1, 0], matrix[size - 1, 2] = 0.25, 0.5
    report = check_psd(matrix)
    assert (report.is_psd, report.is_symmetric, report.witness) == (False, False, None)
    assert report.asymmetry == Asymmetry(2, size - 1, 0.5)
    assert check_psd(matrix, tolerance=0.5).is_psd


@pytest.mark.parametrize("form", ["%.2f", "%.4f", "%.6g"])
def test_rounded_cells_are_suspected_and_given_a_tolerance_that_passes(form):
    text = "\n".join(",".join(form % cell for cell in row) for row in low_rank(12, 1))
    table = read_table(text.encode(), "gram.csv")
    report = check_psd(table)
    (warning,) = (notice for notice in report.warnings if notice.code == "few_digits")
    assert not report.is_psd
    assert check_psd(table, tolerance=float(warning.message.split()[-1].rstrip("."))).is_psd


@pytest.mark.parametrize("matrix", [[[1, 2], [2, 1]], [[100, 0], [0, -0.5]], indefinite(9, 7)])
def test_rounding_is_not_blamed_for_what_it_cannot_explain(matrix):
    report = check_psd(matrix)
    assert (report.is_psd, report.warnings) == (False, ())


def test_a_tolerance_below_round_off_is_suspected_and_disproves_no_valid_kernel():
    report = check_psd([[1, 0], [0, -1e-17]], tolerance=0)
    assert (report.is_psd, [notice.code for notice in report.warnings]) == (False, ["roundoff"])
    assert check_psd(kernel="rbf", X=np.linspace(0, 1, 200)[:, None], tolerance=0).mercer == "valid"


def test_a_precomputed_kernel_is_its_own_gram_matrix():
    assert_refuted(check_psd(kernel="precomputed", X=LOOKS_PSD), LOOKS_PSD)


@pytest.mark.parametrize("repair", ["clip", "shift", "flip"])
class TestRepair:
    @pytest.mark.parametrize("seed", range(10))
    def test_the_result_passes_the_check(self, repair, seed):
        skewed = np.random.default_rng(seed).normal(size=(7, 7))
        nearly_psd = low_rank(20, seed, np.float32)
        for matrix in (indefinite(30, seed), skewed, nearly_psd, -np.eye(3) - 1e-9 * seed):
            report = check_psd(matrix, repair=repair)
            assert check_psd(report.repaired).is_psd
            assert report.repair_distance == pytest.approx(np.linalg.norm(report.repaired - matrix))

    def test_the_eigenvalues_move_as_named(self, repair):
        values = np.linalg.eigvalsh(LOOKS_PSD)
        moved = {"clip": values.clip(0), "shift": values - values[0], "flip": np.sort(abs(values))}
        repaired = check_psd(LOOKS_PSD, repair=repair).repaired
        assert_allclose(np.linalg.eigvalsh(repaired), moved[repair], atol=1e-13)

    def test_a_psd_matrix_is_left_alone(self, repair):
        assert check_psd(low_rank(6, 1), repair=repair).repair_distance == 0


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({}, "either `gram`"),
        ({"gram": [[1]], "kernel": "rbf"}, "either `gram`"),
        ({"kernel": "rbf"}, "either `gram`"),
        ({"gram": [[1, 2, 3], [4, 5, 6]]}, "2 × 3"),
        ({"gram": [[1, None], [0, 1]]}, "gram"),
        ({"gram": np.full((3, 3), 1e308)}, "Divide it"),
        ({"gram": [[1]], "tolerance": -1}, "`tolerance`"),
        ({"gram": [[1]], "repair": "mend"}, "`repair`"),
    ],
)
def test_a_wrong_request_says_what_to_send(fields, message):
    with pytest.raises(InvalidInput, match=message):
        check_psd(**fields)


def test_a_spectrum_past_the_limit_is_refused_before_the_matrix_is_built():
    with pytest.raises(LimitExceeded, match=r"Leave out `spectrum`.*MERCER_MAX_MATRIX_WORK"):
        check_psd(kernel="rbf", X=np.zeros((15_000, 1)), spectrum=True)

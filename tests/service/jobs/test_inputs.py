import io

import pytest

from mercer.options import TrainOptions
from mercer_service.errors import Damaged
from mercer_service.jobs import Training, Upload
from mercer_service.jobs.inputs import Inputs, opened
from tests.service.operations import blobs


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"C": "inf", "kernel": "linear", "class_weight": {"a": 2}},
        {"kernel": {"type": "rbf", "sigma": 0.1}, "approximate": 1, "seed": 7},
        {"kernel": {"type": "sum", "kernels": ["poly", {"type": "spectrum", "columns": ["t"]}]}},
        {"kernel": "cluster", "tune": True},
        {"tune": {"C": [1, "inf"], "kernel": ["rbf", "poly"], "gamma": ["scale", 2]}, "cv": 3},
    ],
)
def test_a_worker_gets_the_request_that_was_sent(tmp_path, fields):
    training = Training(TrainOptions.parse(fields), **blobs())
    Inputs(tmp_path).save("job", training, durable=True)
    with opened(tmp_path / "job") as restored:
        assert restored == training


def test_a_file_that_was_cut_short_is_never_trained_on(tmp_path):
    upload = Upload(io.BytesIO(b"x,y\n1,a\n2,b\n3,b\n"), "../../rows.csv")
    Inputs(tmp_path).save("job", Training(TrainOptions(target="y"), upload), durable=False)
    with opened(tmp_path / "job") as restored:
        assert len(restored.X.table()) == 3
    (tmp_path / "job" / "X").write_bytes(b"x,y\n1,a\n2,b\n")
    with pytest.raises(Damaged, match="incomplete"), opened(tmp_path / "job"):
        pass

"""Warning that a kernel is no inner product on the training rows."""

import numpy as np

from mercer.errors import Notice
from mercer.learners.base import Sample

CHECKED_ROWS = 256
ROUNDOFF = 1e-6  # Relative to the norm: a precomputed matrix may have been made in float32.


def indefinite_notices(sample: Sample) -> tuple[Notice, ...]:
    """Any part of a PSD matrix is PSD, so evenly spaced rows can refute it, and cheaply."""
    if sample.kernel.is_mercer:
        return ()
    block = sample.gram().square(np.arange(0, len(sample), -(-len(sample) // CHECKED_ROWS)))
    largest = np.abs(block).max()
    if largest == 0:
        return ()
    block = block / largest
    try:
        np.linalg.cholesky(block + ROUNDOFF * np.linalg.norm(block) * np.eye(len(block)))
    except np.linalg.LinAlgError:
        message = (
            "The kernel matrix of these rows is not positive semidefinite, so the kernel is no "
            "inner product and the fit may be only a local optimum. Check it at /gram/psd, or use "
            "the rbf kernel."
        )
        return (Notice(code="indefinite_kernel", message=message),)
    return ()

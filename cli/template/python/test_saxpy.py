"""NumPy's arrays run on the simulator, so these tests need no GPU."""

import numpy as np
import pytest

import MODULE

# The checker finds race conditions.
MODULE.set_checker(True)


def test_saxpy_matches_numpy():
    # Not a multiple of a block, so that the last block is partly idle.
    x = np.arange(1000, dtype=np.float32)
    y = np.ones_like(x)
    MODULE.saxpy(2.0, x, y)
    np.testing.assert_array_equal(y, 2 * x + 1)


def test_another_type_is_refused():
    with pytest.raises(TypeError, match="`x` must hold float32"):
        MODULE.saxpy(2.0, np.ones(3), np.ones(3, dtype=np.float32))

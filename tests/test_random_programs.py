"""Random programs give NumPy's results, and the same bits however they are run. `make fuzz` runs many more."""

import hypothesis
import programs
import pytest

pytestmark = pytest.mark.emulated


@pytest.mark.parametrize(
    ("shapes", "on_cpu", "on_cuda"),
    [(programs.SMALL, 500, 60), (programs.MEDIUM, 100, 6), (programs.LARGE, 80, 3)],
    ids=["small", "medium", "large"],
)
def test_random_programs(shapes, on_cpu, on_cuda, device):
    hypothesis.seed(0)(programs.search(shapes, on_cpu if device == "cpu" else on_cuda))()


def test_compiled_programs(device):
    if device == "cpu":
        pytest.skip("the cpu device compiles nothing")
    hypothesis.seed(0)(programs.search(programs.MEDIUM, 4, compiles=True))()

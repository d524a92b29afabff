import pytest
from threadpoolctl import threadpool_limits

from tests.helpers import Project


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(autouse=True, scope="session")
def one_thread():
    """The tests run side by side, and OpenMP crawls when its threads outnumber the cores."""
    import sklearn.ensemble  # noqa: F401  loads OpenMP, so that the limit reaches it

    with threadpool_limits(1):
        yield

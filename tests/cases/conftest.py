import pytest


@pytest.fixture
def run_options(run_options):
    """Every run here is a gate."""
    return run_options | {"fail_on": "high"}

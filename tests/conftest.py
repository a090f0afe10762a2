import gc

pytest_plugins = [
    "tests.support.gitea",
    "tests.support.site",
    "tests.support.postgresql",
    "tests.support.browser",
    "tests.support.swarm",
    "tests.support.services",
    "tests.support.reviews",
    "tests.support.teams",
    "tests.support.analysers",
]


def pytest_collection_finish():
    # Otherwise every full collection walks all the imported modules again.
    gc.freeze()
    gc.set_threshold(20_000)

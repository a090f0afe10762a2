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

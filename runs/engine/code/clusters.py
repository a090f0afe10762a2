"""Groups files that use each other, so that a worker sees a call and what it calls."""

from collections import Counter
from collections.abc import Mapping

from runs.engine.code.index.graph import CodeIndex


def cluster(sizes: Mapping[str, int], index: CodeIndex, limit: int) -> list[list[str]]:
    """Groups that each fit the limit or are one file, in the order of their first paths."""
    links = [(path, used) for path in sizes for used in index.uses(path) if used in sizes]
    degree = Counter(path for link in links for path in link)
    groups = {path: [path] for path in sizes}
    totals = dict(sizes)
    # A file that all use says little about where any of them belongs, so its links come last.
    for user, used in sorted(links, key=lambda link: (degree[link[0]] * degree[link[1]], link)):
        first, second = sorted((groups[user], groups[used]))
        if first is not second and totals[first[0]] + totals[second[0]] <= limit:
            totals[first[0]] += totals[second[0]]
            first += second
            groups.update(dict.fromkeys(second, first))
    return [group for path, group in sorted(groups.items()) if path == group[0]]

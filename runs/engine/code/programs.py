"""Tells by its name that a file is code, whatever bytes it holds."""

import re

PROGRAM_NAME = re.compile(
    r"\.(?:py[wi]?|[cm]?[jt]sx?|vue|svelte|go|rs|java|kts?|scala|groovy|gradle|cs|fs|swift|dart"
    r"|[ch](?:pp|xx)?|cc|hh|php\d?|phtml|rb|erb|rake|p[lm]|lua|r|exs?|erl|clj|hs|tcl|sol|sql"
    r"|(?:ba|z|k|fi)?sh|ps1|psm1|bat|cmd|vbs?|jsp|aspx?|cshtml|html?|ya?ml|toml|tf|mk|cmake)$"
    r"|(?:^|/)(?:(?:gnu)?make|docker|container|jenkins|rake|gem|vagrant|just)file$",
    re.IGNORECASE,
)


def is_program(path: str) -> bool:
    return bool(PROGRAM_NAME.search(path))

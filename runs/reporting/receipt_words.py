"""How a receipt tells of what was sent and cannot be tied to lines."""

PROMPTS = "Instructions, with the task or focus and any notes on the source."
HANDED_ON = "Tasks, notes and answers that people or other agents wrote, which can quote any code."
CLAIMS = "Findings in a model's own words, which can quote code beyond the lines listed."
OLD_CODE = "For rechecks, earlier claims with the code around them as it was in an earlier version."
EDITED = "The run edited files. Line numbers are those of each file at the moment when it was read."
UNRECORDED = (
    "Any words from files on the map, quotes in findings or analysers' messages, and parts of "
    "overlong lines. The release that started this run did not record their lines."
)
TASKS = "Tasks for {name}, with earlier stages' results. They can quote any code."
NO_ADDRESS = "(address not recorded)"

BY_ROLE = {
    "orchestrator": "The map: names of files and folders, their line counts, and their imports.",
    "verifier": CLAIMS,
    "synthesizer": CLAIMS,
}
BY_TOOL = {
    "assign_task": CLAIMS,
    "dispatch_workers": CLAIMS,
    "list_dir": "Folder listings: names of files, and their line counts.",
    "find_definition": "The names and places of definitions and of their callers.",
    "run_sast": "Static analysers' messages. Each hit's line is listed, since they can quote it.",
    "run_command": "The output of commands, which can hold any part of any file.",
}
# By tool: the kind of address, and what it is sent.
SERVICES = {
    "check_advisory": ("advisories", "Package names and versions, as queries to OSV."),
    "web_search": ("search", "Queries that a model wrote, which can quote code."),
    "read_page": (
        "page",
        "Requests for URLs that a model wrote, which can carry code. "
        "Sites that they redirected to are not listed.",
    ),
}

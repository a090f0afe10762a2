"""Whatever happens, a flaw that was claimed stays on the list while it is in the source.

To try more histories: `HISTORY_SEEDS=0:300 pytest tests/cases/test_random_histories.py`.
"""

import os
import random
import re
from dataclasses import dataclass, replace

import pytest

from runs.execution import control
from runs.execution.delete import delete_run
from runs.models import Case, Run, Source
from runs.reporting.findings import failing, rejected, standing
from runs.storage import pruning
from tests.support.cases import listed, mark, verify_again
from tests.support.endpoint import Say
from tests.support.repos import write_files
from tests.support.swarm import (
    SwarmModel,
    claim_in,
    drive,
    finding,
    shown_lines,
    submit,
    verdict,
)

SEEDS = range(*map(int, os.environ.get("HISTORY_SEEDS", "0:3").split(":")))
STEPS = 12
# A flaw is known by the name of its argument, which no edit changes.
NAME = re.compile(r"\barg\d+\b")
FLAWED = (
    "return eval({0})",
    "result = eval({0})",
    "return eval({0})  # reviewed",
    "return eval({0} + ' + 1')",
    "code = {0}.strip()\n    return eval(code or {0})",
    "log('start')\n    send(channel, wrap(eval({0}, scope), retries=3))",
)
SAFE = ("return int({0})", "return None")
PATHS = ("app/a.py", "app/b.py", "lib/c.py", "lib/d.py")


@dataclass(frozen=True)
class Function:
    path: str
    body: str


def flaws_in(lines):
    return {NAME.search(line[2])[0]: line for line in lines if "eval(" in line[2]}


def name_in(text):
    return NAME.search(text)[0]


def names_of(cases):
    return {name_in(case.claim["quote"]) for case in Case.objects.filter(pk__in=list(cases))}


def said_by_runs(but=None):
    runs = Run.objects.prepared().exclude(pk=but)
    return {
        run.pk: sorted(
            (item["fingerprint"], item["severity"], item["verification"], len(item["votes"]))
            for item in (*standing(run), *rejected(run))
            if "fingerprint" in item
        )
        for run in runs
    }


class SloppyModel(SwarmModel):
    """Workers forget and garble. Verifiers doubt and fail, but a sure one is right."""

    def __init__(self):
        super().__init__()
        self.tasks = []
        self.begin("", {})

    def begin(self, seed, flaws):
        self.seed, self.flaws, self.claimed = seed, flaws, set()

    def dice(self, prompt):
        """Calls come in any order, so each has dice of its own."""
        return random.Random(f"{self.seed} {prompt.user[0]}")

    def worker(self, prompt):
        dice, claims = self.dice(prompt), []
        memory = dice.choice([0, 0.5, 0.8, 1])
        for name, (path, line, text) in flaws_in(shown_lines(prompt.user[0])).items():
            if dice.random() >= memory:
                continue
            slips = {
                "title": dice.choice(["Code injection", f"Unsafe eval of {name}"]),
                "cwe": dice.choice(["CWE-95", "CWE-95", "CWE-94", "cwe 95", ""]),
                "severity": dice.choice(["high", "HIGH", "critical"]),
                "confidence": dice.choice([0.9, "high", "80%"]),
                "file": dice.choice([path, f"./{path}", f"/srv/shop/{path}"]),
            }
            claims.append(finding(path, line + dice.choice([0, 0, 1, -1]), text, **slips))
            if dice.random() < 0.2:
                claims.append(claims[-1] | {"severity": "low"})
            self.claimed.add(name)
        dice.shuffle(claims)
        return submit(*claims)

    def verifier(self, prompt):
        luck = self.dice(prompt).random()
        if luck < 0.1:
            return verdict(False, "none", "I could not tell.", confidence=0.05)
        if luck < 0.2:
            return verdict(False, "none", "The caller is elsewhere.", cannot_tell=True)
        if luck < 0.23:
            return Say("It seems fine.")
        if place := self.flaws.get(name_in(claim_in(prompt)["evidence"])):
            return verdict(True, file=place[0], line=place[1], evidence=place[2].strip())
        return verdict(False, "none", "Nothing evaluates it now.")


class History:
    def __init__(self, seed, folder, queue_run, model):
        self.seed, self.folder, self.queue_run, self.model = seed, folder, queue_run, model
        self.dice, self.told = random.Random(seed), []
        self.functions, self.files, self.flaws = {}, {}, {}
        # The flaws that were claimed and have stood ever since, and those that a person closed.
        self.claimed, self.closed, self.flaws_by_run = set(), {}, {}
        for _ in range(4):
            self.plant()
        self.write()

    def plant(self):
        function = Function(self.dice.choice(PATHS), self.dice.choice(FLAWED))
        self.functions[f"arg{len(self.functions)}"] = function

    def write(self):
        files = {}
        for name, function in self.functions.items():
            text = f"def take_{name}({name}):\n    {function.body.format(name)}\n\n\n"
            files[function.path] = files.get(function.path, "import os\n\n") + text
        write_files(self.folder, dict.fromkeys(self.files) | files)
        self.files = files
        self.flaws = flaws_in(
            (path, number, line)
            for path, text in files.items()
            for number, line in enumerate(text.split("\n"), 1)
        )
        self.claimed &= self.flaws.keys()

    def edit(self):
        dice = self.dice
        for _ in range(dice.randint(1, 3)):
            name = dice.choice(sorted(self.functions))
            old, path = self.functions[name], dice.choice(PATHS)
            match dice.choice(["reword", "reword", "fix", "move", "rewrite", "rename", "plant"]):
                case "reword":
                    self.functions[name] = replace(old, body=dice.choice(FLAWED))
                case "fix":
                    self.functions[name] = replace(old, body=dice.choice(SAFE))
                case "move":
                    self.functions[name] = replace(self.functions.pop(name), path=path)
                case "rewrite":
                    self.functions[name] = Function(path, dice.choice(FLAWED))
                case "rename":
                    for other, function in self.functions.items():
                        if function.path == old.path:
                            self.functions[other] = replace(function, path=path)
                case "plant":
                    self.plant()
        self.write()
        self.told.append(self.files)

    def start(self, **options):
        run = self.queue_run(path=str(self.folder), **options)
        self.flaws_by_run[run.pk] = self.flaws
        self.model.begin(f"{self.seed} {len(self.told)}", self.flaws)
        return run

    def audit(self, **options):
        run = drive(self.start(verify=self.dice.random() > 0.1, **options))
        assert run.status in ("complete", "incomplete"), run.reason
        self.claimed |= self.model.claimed
        if run.status == "complete":
            gated = names_of(item["triage"]["case"] for item in failing(run))
            assert self.owed() <= gated, self.story()

    def incremental(self):
        self.audit(incremental=True)

    def cancel(self):
        """Before it starts, or where its cap stopped it."""
        cap = self.dice.choice([None, 4000, 6000, 8000])
        run = self.start(max_tokens=cap, max_output_tokens=1000, max_concurrent=1)
        if not cap or drive(run).status in Run.UNFINISHED:
            control.cancel(run, None)
        self.told.append(f"{run.status}, {run.lines_read} lines, {run.findings.count()} findings")
        self.claimed |= {name_in(found.quote) for found in run.findings.filter(recheck=None)}

    def delete(self):
        if runs := list(Run.objects.order_by("pk")):
            run = self.dice.choice([*runs, runs[-1]])
            self.told.append(run.pk)
            before = said_by_runs(but=run.pk)
            delete_run(run, None)
            assert said_by_runs() == before, self.story()

    def prune(self):
        before = said_by_runs()
        assert not pruning.prune(0).failures
        assert said_by_runs() == before, self.story()

    def triage(self):
        if cases := sorted(Case.objects.all(), key=lambda case: case.fingerprint):
            case, state = self.dice.choice(cases), self.dice.choice(Case.State.values)
            mark(case, state)
            self.closed[case.pk] = None if state in Case.LIVE else name_in(case.claim["quote"])
            self.told.append((case.claim["quote"], state))

    def verify_again(self):
        runs = Run.objects.filter(pruned_at=None).exclude(status="cancelled").order_by("pk")
        asked = [
            (run, found)
            for run in runs
            for found in run.findings.filter(panel__gt=0).order_by("path", "line", "quote")
        ]
        if asked:
            run, found = self.dice.choice(asked)
            self.told.append((run.pk, found.payload["evidence"]))
            self.model.begin(f"{self.seed} {len(self.told)}", self.flaws_by_run[run.pk])
            before = said_by_runs(but=run.pk)
            verify_again(found, run)
            assert said_by_runs(but=run.pk) == before, self.story()

    def owed(self):
        return self.claimed - set(self.closed.values())

    def check_the_list(self):
        rows = listed(Source.objects.get()) if Case.objects.exists() else {}
        live = [pk for pk, row in rows.items() if row.state in Case.LIVE and row.change != "fixed"]
        assert self.owed() <= names_of(live), self.story()

    def story(self):
        return "\n".join(map(str, self.told))

    def play(self):
        self.told.append(self.files)
        choices = ["audit", "cancel", "delete", "prune", "triage", "verify_again"]
        choices += ["incremental", "edit"] * 3
        steps = ["audit", *self.dice.choices(choices, k=STEPS), "audit"]
        for step in steps:
            self.told.append(step)
            getattr(self, step)()
            self.check_the_list()


@pytest.fixture
def model():
    return SloppyModel()


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.slow
def test_no_claimed_flaw_is_closed_or_missing_while_it_stands(seed, tmp_path, queue_run, model):
    History(seed, tmp_path / "planted", queue_run, model).play()

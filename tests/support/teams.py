"""A scripted model that plays a team's agents. Each type's turns are a list of replies."""

from collections import defaultdict

import pytest

from runs.engine.catalog.files import shipped_layers
from runs.engine.teams import prompts
from runs.library.catalog_files import import_layer
from tests.support.endpoint import Say
from tests.support.swarm import SwarmModel


def use(tool, **arguments):
    return Say(calls=[(tool, arguments)])


def define(**types):
    """Add global types. Each one's prompt says its name, so that the model can tell who speaks."""
    layer = {("type", n): {"system_prompt": f"You are {n}.", **f} for n, f in types.items()}
    import_layer(layer, None)


def who(prompt):
    if "submit_verdict" in prompt.tools:
        return "verifier"
    for name in ("VERDICT", "MEMORY", "CONSULTATION"):
        if prompt.system.startswith(getattr(prompts, name)):
            return name.lower()
    for (_, name), fields in shipped_layers()["bundled"].items():
        if prompt.system.endswith(fields.get("system_prompt", "\0")):
            return name
    return prompt.system.rpartition("You are ")[2].removesuffix(".")


class TeamModel:
    """After its listed turns an agent answers. Auditors pass once `verdicts` is used up."""

    def __init__(self):
        self.turns, self.verdicts, self.heard = {}, [], defaultdict(list)

    def __call__(self, prompt):
        self.heard[name := who(prompt)].append(prompt)
        if name == "verifier" and name not in self.turns:
            return SwarmModel().verifier(prompt)
        if name == "verdict":
            verdict = self.verdicts.pop(0) if self.verdicts else True
            return use("give_verdict", passed=verdict) if isinstance(verdict, bool) else verdict
        done = len(prompt.used)
        for reply in self.turns.get(name, ()):
            if done == 0:
                return reply(prompt) if callable(reply) else reply
            done -= 1 if callable(reply) else len(reply.calls)
        return Say(f"The {name} has finished.")

    def told(self, name):
        """What its tools gave the latest agent of this type."""
        return self.heard[name][-1].outputs


@pytest.fixture
def team_model(endpoint):
    endpoint.script = TeamModel()
    return endpoint.script

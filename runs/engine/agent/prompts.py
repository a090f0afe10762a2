"""What the loop itself says to an agent."""

from runs.engine.agent.records import Spec
from runs.engine.code.workspace import Workspace
from runs.engine.llm.messages import Message
from runs.engine.tools.read_file import show

CALL_FINISHER = "Call {finisher} now, with what you have. Nothing else that you write is kept."
REFERENCES = "Your slice ends here. It uses these definitions, which others answer for:"
PLACEHOLDERS = (
    "A word that starts with __SECRET_ stands for a literal value that is written in the file and "
    "hidden from you. It gives the value's kind and length, and says if it is guessable. Equal "
    "words are equal values. Copy one unchanged when you quote or rewrite its line."
)
ANSWER_NOW = "You are out of rounds. Give your final answer now, and say what is unfinished."
CUT_OFF = "Your reply was cut off at the output limit. Be briefer. "
NOT_CARRIED_OUT = "Your reply holds a tool call written as text. It was not carried out. "
CALL_AGAIN = "Make it again as a real tool call. If you were only quoting it, put it in backticks. "
NO_TOOLS = "You have no tools now, so answer in words, and say what was left undone. "


def opening(spec: Spec, workspace: Workspace) -> list[Message]:
    """What agents share comes first, so that a provider's prefix cache can serve it."""
    source = [show(workspace, span) for span in spec.spans]
    if spec.references:
        source += [REFERENCES, *(show(workspace, span) for span in spec.references)]
    legend = PLACEHOLDERS if workspace.hides_secrets else ""
    return [
        Message(role="system", text=paragraphs(spec.instructions, legend, spec.persona)),
        *spec.history,
        Message(role="user", text=paragraphs(spec.preface, *source, spec.task)),
    ]


def paragraphs(*texts: str) -> str:
    return "\n\n".join(text for text in texts if text)

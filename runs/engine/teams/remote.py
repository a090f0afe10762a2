"""A remote type: its task goes to another process's POST /chat, once."""

import asyncio
import re
from typing import Any

import httpx
from pydantic import BaseModel, ValidationError

from runs.engine.agent.prompts import paragraphs
from runs.engine.agent.records import Agent, AgentState, now
from runs.engine.catalog.types import AgentType
from runs.engine.code.secrets.diffs import conceal_patch
from runs.engine.http_body import ACCEPT_GZIP, TooLarge, read_body
from runs.engine.teams.context import TeamRun
from runs.engine.tools.base import ToolError, clip

REMOTE = "remote"
DEPTH_HEADER = "Swarmweb-Depth"
MAX_ANSWER_BYTES = 5_000_000
CONNECT_SECONDS = 10
NOTHING_SENT = "Nothing was sent."
MAY_HAVE_RUN = "The task may have run there, so it was not sent again."


class Answer(BaseModel):
    status: str
    content: str | None = None
    errors: list[Any] | None = None
    usage: dict[str, Any] | None = None
    patch: str | None = None
    # Another server may mean anything by it.
    run: Any = None


async def consult(team_run: TeamRun, agent: Agent, agent_type: AgentType, depth: int) -> None:
    if agent.number:
        # It was stored before the request went out, by a session that never heard back.
        _finish(
            team_run, agent, f"The run stopped while {agent_type.url} had the task. {MAY_HAVE_RUN}"
        )
        return
    team_run.session.limiter.check_open()
    team_run.session.start_work(agent, _exchange(team_run, agent, agent_type, depth))
    await team_run.session.wait_for(lambda: [agent])


async def _exchange(team_run: TeamRun, agent: Agent, agent_type: AgentType, depth: int) -> None:
    await team_run.ledger.committed()
    headers = {DEPTH_HEADER: str(depth), **ACCEPT_GZIP}
    if token := team_run.tokens.get(agent_type.name):
        headers["Authorization"] = f"Bearer {token}"
    url, seconds = agent_type.url.rstrip("/").removesuffix("/chat"), team_run.options.reply_seconds
    try:
        async with asyncio.timeout(seconds):
            answer = await _post(
                f"{url}/chat", team_run.workspace.conceal(agent.spec.task), headers
            )
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.InvalidURL):
        fault = f"{url} cannot be reached. {NOTHING_SENT}"
    except TimeoutError:
        fault = f"{url} gave no answer in {seconds:g} s. {MAY_HAVE_RUN}"
    except (httpx.HTTPError, ValidationError):
        fault = f"{url} gave no answer that can be read. {MAY_HAVE_RUN}"
    except TooLarge:
        fault = f"Its answer is over the limit of {MAX_ANSWER_BYTES:,} bytes."
    except ToolError as error:
        fault = str(error)
    else:
        # It has the real values of another folder's secrets, which this run does not know.
        agent.remote_patch = await asyncio.to_thread(conceal_patch, answer.patch or "")
        agent.answer = clip(paragraphs(answer.content or "", _as_block(agent.remote_patch)))
        agent.remote_run = (
            answer.run if type(answer.run) is int and 0 < answer.run < 2**31 else None
        )
        counts = (answer.usage or {}).items()
        agent.reported_usage = {
            k[:40]: n for k, n in list(counts)[:20] if isinstance(n, int | float)
        }
        is_ok = answer.status == "ok" and answer.content
        fault = "" if is_ok else clip(f"{url} ended {answer.status}: {answer.errors or ''}", 1000)
    _finish(team_run, agent, fault)


def _as_block(patch: str) -> str:
    """Fenced, or Markdown would make bullets of its lines."""
    if not patch:
        return ""
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", patch))])
    return f"Its edits, made there and not here:\n\n{fence}diff\n{patch.rstrip()}\n{fence}"


async def _post(url: str, prompt: str, headers: dict[str, str]) -> Answer:
    async with (
        httpx.AsyncClient(timeout=httpx.Timeout(None, connect=CONNECT_SECONDS)) as client,
        client.stream("POST", url, json={"prompt": prompt}, headers=headers) as response,
    ):
        body = await read_body(response, MAX_ANSWER_BYTES)
    if token := headers.get("Authorization", "").removeprefix("Bearer "):
        body = body.replace(token.encode(), b"[token]")
    if not response.is_success:
        said = body[:300].decode(errors="replace")
        raise ToolError(f"{url} answered {response.status_code}: {said}")
    return Answer.model_validate_json(body)


def _finish(team_run: TeamRun, agent: Agent, fault: str) -> None:
    agent.state = AgentState.FAILED if fault else AgentState.DONE
    agent.note, agent.finished_at = fault, now()
    team_run.ledger.save(agent)

"""The process of one member of the fleet. Each line that it prints has a time."""

import logging

from runs.errors import InputError
from runs.fleet.served_agent import ServedAgent
from runs.models import FleetMember
from runs.options import RunOptions
from swarmweb.server import run_agent

logger = logging.getLogger(__name__)


def serve(member: FleetMember) -> None:
    try:
        agent = ServedAgent(RunOptions.parse(member.options), member)
        run_agent(agent, member.token, "127.0.0.1", member.port, member.url, logger.info)
    except InputError as error:
        logger.error("It could not start. %s", error)
        raise SystemExit(2) from None
    logger.info("It was stopped.")

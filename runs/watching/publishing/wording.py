"""What an issue or a pull request says."""

from runs.cases.claims import LastClaim, last_finding
from runs.hosts.text import code, inert, plain
from runs.models import Case, Publication
from runs.reporting.masking import Mask, masked_titles
from runs.site_address import site_link

TITLE_LIMIT = 150
SECTION_LIMIT = 3000
SECTIONS = {"description": "What is wrong", "suggested_fix": "Suggested fix"}
WITHHELD = "This repository is public, so the details are only in Swarmweb."


def title_of(case: Case) -> str:
    return plain(masked_titles([case.pk])[case.pk], TITLE_LIMIT)


def details_of(case: Case) -> str:
    finding = last_finding(case)
    if not (claim := finding or LastClaim.of(case)):
        return ""
    mask = Mask(finding.run if finding else None).about(finding)
    facts = {"Severity": inert(case.severity or case.claimed_severity)}
    if path := finding.path if finding else claim.payload.get("file"):
        place = f"{case.source.prefix}{path}" + (f":{claim.line}" if claim.line else "")
        facts["Place"] = code(mask(place))
    facts["Kind"] = inert(mask(claim.kind), TITLE_LIMIT)
    blocks = ["\n".join(f"- **{name}:** {value}" for name, value in facts.items() if value)]
    for field, heading in SECTIONS.items():
        if text := claim.payload.get(field):
            blocks += [f"### {heading}", inert(str(mask(text)), SECTION_LIMIT)]
    return "\n\n".join(blocks)


def issue_text(issue: Publication, has_details: bool) -> tuple[str, str]:
    """Its title and body."""
    title = issue.title if has_details else f"Swarmweb case {issue.case_id}"
    return title, _body(issue.details if has_details else WITHHELD, _link(issue), issue.marker)


def pull_request_text(pull: Publication) -> tuple[str, str]:
    """It has no closing keyword: only a recheck may say that the flaw is gone."""
    issues = pull.case.publications.filter(kind=Publication.Kind.ISSUE).exclude(url="")
    return f"Fix: {pull.title}", _body(
        "A model drafted this patch, and a verifier no longer found the flaw in the patched "
        "files. Review it before you merge. The case stays open until a run rechecks it.",
        pull.details,
        *(f"See {issue.url}" for issue in issues),
        _link(pull),
    )


def _link(publication: Publication) -> str:
    case = publication.case
    page = site_link("source_findings", case.source_id, case=case.pk)
    return f"[Case {case.pk} in Swarmweb]({page})"


def _body(*blocks: str) -> str:
    return "\n\n".join(filter(None, blocks))

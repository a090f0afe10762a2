"""What a case has on its git host, and what a member may still open there."""

from dataclasses import dataclass

from runs.models import Case, HostedRepository, Publication, Run
from runs.watching.publishing.asking import refusal


@dataclass(frozen=True)
class Offer:
    case: Case
    # None for the case's issue.
    fix: Run | None
    publication: Publication | None
    # None if nothing can be opened now.
    hosted: HostedRepository | None

    @property
    def form_id(self) -> str:
        return f"open-pull-request-{self.fix.pk}" if self.fix else "open-issue"


def offers_of_case(case: Case) -> list[Offer]:
    made = list(case.publications.select_related("fix"))
    offers = [offer_of(one) for one in made]
    if not any(one.kind == Publication.Kind.ISSUE for one in made):
        offers.insert(0, Offer(case, None, None, _hosted(case, None)))
    fixes = case.fixes.filter(publication=None)
    offers += [Offer(case, fix, None, _hosted(case, fix)) for fix in fixes]
    return [offer for offer in offers if offer.publication or offer.hosted]


def offers_of_fix(run: Run) -> list[Offer]:
    return [offer for offer in offers_of_case(run.fixing) if offer.fix == run] if run.fixing else []


def offer_of(publication: Publication) -> Offer:
    return Offer(publication.case, publication.fix, publication, _open_to(publication))


def _open_to(publication: Publication) -> HostedRepository | None:
    has_lost_its_fix = publication.kind == Publication.Kind.PULL_REQUEST and not publication.fix
    if publication.url or has_lost_its_fix:
        return None
    return _hosted(publication.case, publication.fix)


def _hosted(case: Case, fix: Run | None) -> HostedRepository | None:
    return None if refusal(case, fix) else case.source.hosted

from datetime import timedelta

from django.utils import timezone

from runs.models import Case, SiteSettings, Source


def case_of(source, name, days=0, origin=2, severity="high", verdict="confirmed", **fields):
    claim = {"origin": origin, "severity": severity, "verification": verdict}
    return source.cases.create(
        title=name,
        fingerprint=name,
        claim=None if origin is None else claim,
        opened_at=timezone.now() - timedelta(days),
        severity=fields.pop("override", ""),
        **fields,
    )


def titles(cases):
    return {case.title for case in cases}


def test_only_live_cases_past_their_severitys_days_are_overdue(db):
    source = Source.objects.create(identity="/shop", name="shop")
    case_of(source, "in time", 29)
    late = case_of(source, "late", 31)
    case_of(source, "raised", 8, override="critical")
    case_of(source, "info", 900, severity="info")
    case_of(source, "overruled", 31, verdict="refuted", is_upheld=True)
    case_of(source, "refuted", 31, verdict="refuted")
    case_of(source, "branch", 31, origin=0)
    case_of(source, "baseline", 31, origin=None)
    case_of(source, "fixed", 31, state="fixed")

    assert titles(Case.objects.live()) == {"in time", "late", "raised", "info", "overruled"}
    assert titles(Case.objects.overdue()) == {"late", "raised", "overruled"}
    due = dict(Case.objects.with_due_date().values_list("title", "due_at"))
    assert (due["late"], due["info"]) == (late.opened_at + timedelta(30), None)

    SiteSettings(pk=1, due_days={}).save()
    assert not Case.objects.overdue().exists()
    assert not any(case.due_at for case in Case.objects.with_due_date())

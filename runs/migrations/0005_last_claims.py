"""Gives each existing case its last claim, and what its history of triage implies."""

from typing import Any

from django.db import migrations

BRANCH, STATIC_ANALYSIS, MODEL = range(3)
FIELDS = ("kind", "payload", "severity", "verification", "line", "quote", "quote_start")


def remember_claims(apps: Any, schema_editor: Any) -> None:
    Case, Finding, Run, Verdict = (
        apps.get_model("runs", name) for name in ("Case", "Finding", "Run", "Verdict")
    )
    origins = {
        pk: BRANCH if used["diff"] else STATIC_ANALYSIS if used["provider"] == "offline" else MODEL
        for pk, used in Run.objects.values_list("pk", "frozen_options")
    }
    sure_noes = Verdict.objects.filter(is_real=False, confidence__gte=0.5)
    refuted = set(sure_noes.values_list("finding", flat=True))
    claims: dict[int, dict[str, Any]] = {}
    findings = Finding.objects.exclude(case=None).order_by("run_id")
    for claim in findings.values("id", "run", "case", *FIELDS).iterator():
        case, claim["origin"] = claim.pop("case"), origins[claim.pop("run")]
        if claim.pop("id") not in refuted and claim["verification"] == "refuted":
            claim["verification"] = "unverified"
        if case not in claims or claims[case]["origin"] <= claim["origin"]:
            claims[case] = claim
    cases = [Case(pk=pk, claim=claim) for pk, claim in claims.items()]
    Case.objects.bulk_update(cases, ["claim"], batch_size=100)


def replay_triage(apps: Any, schema_editor: Any) -> None:
    Case, CaseLog = apps.get_model("runs", "Case"), apps.get_model("runs", "CaseLog")
    cases: dict[int, Any] = {}
    for entry in CaseLog.objects.filter(changes__has_key="state").order_by("pk").iterator():
        case = cases.setdefault(entry.case_id, Case(pk=entry.case_id))
        state = entry.changes["state"][1]
        case.marked_fixed_at = entry.created_at if state == "fixed" and entry.author else None
        # A run that reopened a case did not take back what a person held.
        if state != "fixed" and entry.author:
            case.is_upheld = state in ("confirmed", "accepted_risk")
    Case.objects.bulk_update(cases.values(), ["is_upheld", "marked_fixed_at"], batch_size=100)


class Migration(migrations.Migration):
    dependencies = [("runs", "0004_rechecks")]

    operations = [migrations.RunPython(remember_claims), migrations.RunPython(replay_triage)]

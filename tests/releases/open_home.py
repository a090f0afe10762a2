"""Opens every page and output of the home in SWARMWEB_HOME, and prints what it holds as JSON."""

import json

from swarmweb import home

home.prepare()

from django.test import Client  # noqa: E402
from django.utils.encoding import force_str  # noqa: E402

from runs import models  # noqa: E402
from runs.accounts.monthly_caps import total  # noqa: E402
from runs.execution import tables  # noqa: E402
from runs.library import catalog  # noqa: E402
from runs.reporting.outputs import outputs  # noqa: E402
from runs.reporting.spend import spend  # noqa: E402
from runs.watching.read_shares import recount_changed  # noqa: E402

RUNS = list(models.Run.objects.order_by("pk"))


def open_pages():
    recount_changed()
    assert any(share.lines_read for share in models.ReadShare.objects.all())
    client = Client(headers={"Host": "localhost"})
    client.force_login(models.User.objects.get(username="ada"))
    pages = ["/", "/runs/", "/findings/", "/costs/", "/inbox/", "/catalog/", "/briefs/mine/edit/"]
    pages += [f"/sightings/{each.pk}/" for each in models.Sighting.objects.all()]
    pages += [f"/runs/{each.run_id}/agents/{each.pk}/" for each in models.Agent.objects.all()]
    pages += [f"/runs/{run.pk}/{tab}" for run in RUNS for tab in ("", "sent/")]
    for page in pages:
        assert client.get(page).status_code == 200, page


def output(run, name):
    return force_str(outputs(run)[name](run))


def contents():
    for run in RUNS:
        assert list(tables.read_records(run))
        assert all(render(run) is not None for render in outputs(run).values())
    paid = spend(models.Call.objects.all()).committed.dollars
    assert total(models.MonthlySpend.objects.all()) == paid > 0
    swarms = [run for run in RUNS if run.kind == "swarm"]
    source = models.Source.objects.get()
    return {
        "runs": [run.status for run in RUNS],
        "findings": [len(json.loads(output(run, "findings.json"))) for run in swarms],
        "dismissed": models.Case.objects.get(state="false_positive").reason,
        "patch": output(models.Run.objects.get(name="fix"), "changes.patch"),
        "key": models.Provider.objects.get().key,
        "model": catalog.catalog_for(None).types["editor"].model,
        "memory": models.Memory.objects.get().text,
        "member": models.FleetMember.objects.get().token,
        "schedules": [each.cron for each in models.Schedule.objects.all()],
        "hosts": [each.token for each in models.GitHost.objects.all()],
        "channels": [each.address for each in models.Channel.objects.all()],
        "insiders": [user.username for user in source.insiders()],
    }


open_pages()
print(json.dumps(contents()))

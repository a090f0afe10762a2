from datetime import timedelta

from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from runs.models import ApiToken, Provider, Submission
from runs.web.once import SENT_BEFORE
from tests.support.api import secret_on


def make_token(client, page="one", name="CI"):
    return client.post("/tokens/", {"name": name, "csrfmiddlewaretoken": page}, follow=True).text


def test_a_double_click_acts_once_and_gets_the_first_answer(as_viewer):
    first, second = make_token(as_viewer), make_token(as_viewer)

    assert ApiToken.objects.count() == 1
    [secret] = secret_on(first)
    assert secret_on(second) == [secret]
    assert secret not in as_viewer.get("/tokens/").text + Submission.objects.get().answer


def test_a_form_that_is_sent_again_later_says_that_it_did_nothing(as_viewer):
    make_token(as_viewer)
    Submission.objects.update(created_at=timezone.now() - timedelta(hours=1))

    again = make_token(as_viewer)

    assert (ApiToken.objects.count(), secret_on(again), SENT_BEFORE in again) == (1, [], True)


def test_another_page_value_or_user_is_another_act(as_viewer, as_member):
    make_token(as_viewer)
    make_token(as_viewer, page="two")
    make_token(as_viewer, name="Laptop")
    make_token(as_member)

    assert ApiToken.objects.count() == 4


def test_another_file_is_another_act(as_admin):
    for name in ("first", "other"):
        upload = SimpleUploadedFile("types.json", b'{"%s": {"description": "x"}}' % name.encode())
        as_admin.post("/briefs/import/", {"file": upload, "csrfmiddlewaretoken": "one"})

    assert Submission.objects.count() == 2


def test_a_form_that_was_refused_can_be_sent_again(as_admin):
    taken = Provider.objects.create(name="mine", base_url="http://old/v1", api="chat")
    form = {
        "name": "mine",
        "base_url": "http://new/v1",
        "api": "chat",
        "csrfmiddlewaretoken": "one",
    }
    assert as_admin.post("/providers/add/", form).status_code == 200
    taken.delete()

    assert as_admin.post("/providers/add/", form).status_code == 302
    assert Provider.objects.get().base_url == "http://new/v1"

from django.urls import reverse

from review.models import Invitation
from review.views.team import MOST_LINKS
from tests.app.test_accounts import register


def test_each_name_gets_a_link_of_its_own_which_is_shown_once(manager_client, project):
    url, names = reverse("team", args=[project.pk]), "Ana Ruiz\r\n\r\n Bo \r\nAna Ruiz"
    page = manager_client.post(url, {"role": "clerk", "label": names}, follow=True)
    batch = page.context["batch"]
    assert [made.label for made, _ in batch] == ["Ana Ruiz", "Bo", "Ana Ruiz"]
    assert all(link in page.text for _, link in batch)
    assert not manager_client.get(url).context["link"]
    for number, (_, link) in enumerate(batch):
        assert register(link, f"clerk{number}").url == project.get_absolute_url()
    assert project.members.filter(role="clerk").count() == 3


def test_too_large_a_batch_makes_no_link(manager_client, project):
    form = {"role": "clerk", "label": "Ana\n" * (MOST_LINKS + 1)}
    assert "Give at most" in manager_client.post(reverse("team", args=[project.pk]), form).text
    assert not Invitation.objects.exists()

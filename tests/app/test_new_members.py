from django.urls import reverse

from review.models import Invitation
from review.screens.links import invitation_path
from review.services.projects import identities, invitations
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


def test_no_account_is_called_what_exports_call_the_computer(project):
    link = invitation_path(invitations.join_secret(project.members.get(), "clerk"))
    for name in ("Computer", "rule"):
        assert "That name is kept" in register(link, name).text
    visitor = identities.Visitor("https://issuer.example", "1", "computer@example.org")
    assert identities.redeem(Invitation.objects.get(), visitor).username == "computer-2"

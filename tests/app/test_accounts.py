"""Signing in, one-time links, and who may do what to whose account."""

import io
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.core.management import call_command
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from linkage.errors import InputError
from review.models import Invitation
from review.screens.links import invitation_path
from review.services import projects
from review.services.projects import invitations

PASSWORD, NEW = "correct horse battery", "plum trombone harbour"


def register(link, name):
    return Client().post(link, {"username": name, "password1": NEW, "password2": NEW})


def set_password(link):
    return Client().post(link, {"new_password1": NEW, "new_password2": NEW})


def sign_in(name, password):
    return Client().post(reverse("sign-in"), {"username": name, "password": password})


@pytest.fixture
def membership(project, manager):
    return project.members.get(user=manager)


def test_first_account_links_all_die_with_the_first_account(db):
    link, spare = (
        invitation_path(invitations.first_account_secret()),
        invitation_path(invitations.first_account_secret()),
    )
    assert register(link, "first").status_code == 302
    assert User.objects.get().is_superuser
    assert register(link, "second").status_code == register(spare, "third").status_code == 404
    assert invitations.first_account_secret() is None


def test_an_invitation_makes_one_member(manager_client, project):
    page = manager_client.post(reverse("team", args=[project.pk]), {"role": "clerk"}, follow=True)
    link = page.context["link"]
    assert link.split("/")[-2] not in str(list(Invitation.objects.values()))
    assert register(link, "nina").url == project.get_absolute_url()
    assert project.members.get(user__username="nina").role == "clerk"
    assert register(link, "otto").status_code == 404


def test_a_refused_form_does_not_use_the_link_up(membership):
    link = invitation_path(invitations.join_secret(membership, "clerk"))
    weak = Client().post(link, {"username": "nina", "password1": "short", "password2": "short"})
    assert "too short" in weak.text
    assert "already exists" in register(link, "MARIA").text
    assert register(link, "nina").status_code == 302


def test_an_existing_account_joins_only_when_it_says_so(membership, outsider, client_for):
    link, client = (
        invitation_path(invitations.join_secret(membership, "manager")),
        client_for(outsider),
    )
    client.get(link)
    assert outsider.memberships.count() == 1
    client.post(link)
    assert outsider.memberships.get(project=membership.project).is_manager


def test_links_expire(membership):
    link = invitation_path(invitations.join_secret(membership, "clerk"))
    Invitation.objects.update(expires=timezone.now())
    assert register(link, "nina").status_code == 404


@pytest.mark.parametrize("role", ["clerk", None])
def test_links_die_with_their_maker_s_role(membership, clerk, role):
    link = invitation_path(invitations.join_secret(membership, "manager"))
    projects.set_role(clerk.memberships.get(), "manager", clerk)
    projects.set_role(membership, role, clerk)
    assert register(link, "nina").status_code == 404


def test_links_stay_dead_when_their_maker_is_promoted_again(membership, manager, clerk):
    second = projects.create("Second", manager)
    second.members.create(user=clerk, role="clerk")
    join = invitation_path(invitations.join_secret(membership, "manager"))
    reset = invitation_path(invitations.reset_secret(second.members.get(user=manager), clerk))
    projects.set_role(clerk.memberships.get(project=membership.project), "manager", clerk)
    for role in ("clerk", "manager"):
        projects.set_role(membership, role, clerk)
    assert register(join, "nina").status_code == set_password(reset).status_code == 404


def test_a_reset_sets_the_password_and_ends_old_sessions(membership, clerk, clerk_client):
    assert (
        set_password(invitation_path(invitations.reset_secret(membership, clerk))).status_code
        == 302
    )
    assert sign_in("carl", NEW).status_code == 302
    assert clerk_client.get("/").status_code == 302


def test_a_reset_link_dies_when_the_owner_changes_the_password(membership, clerk, clerk_client):
    link = invitation_path(invitations.reset_secret(membership, clerk))
    form = {"old_password": PASSWORD, "new_password1": NEW + "!", "new_password2": NEW + "!"}
    assert clerk_client.post(reverse("password"), form).status_code == 302
    assert set_password(link).status_code == 404


def test_reloading_the_team_page_makes_no_new_link(project, manager_client, clerk):
    address = reverse("change-member", args=[project.pk, clerk.memberships.get().pk])
    team = manager_client.post(address, {"action": "reset"}).url
    link = manager_client.get(team).context["link"]
    assert not manager_client.get(team).context["link"]
    assert set_password(link).status_code == 302


def test_whoever_runs_the_server_can_reset_any_account(manager):
    call_command("resetlink", "maria", stdout=(said := io.StringIO()))
    assert set_password(said.getvalue().strip()).status_code == 302
    assert sign_in("maria", NEW).status_code == 302
    assert not User.objects.get().is_superuser


@pytest.mark.parametrize(("has", "offered"), [("clerk", "manager"), ("manager", "clerk")])
def test_an_invitation_raises_a_role_and_never_lowers_it(
    membership, clerk, clerk_client, has, offered
):
    clerk.memberships.update(role=has)
    clerk_client.post(invitation_path(invitations.join_secret(membership, offered)))
    assert clerk.memberships.get().is_manager


def test_a_manager_cannot_reset_an_account_with_wider_access(membership, clerk, outsider):
    made_in_time = invitation_path(invitations.reset_secret(membership, clerk))
    outsider.memberships.get().project.members.create(user=clerk, role="clerk")
    with pytest.raises(InputError, match="access beyond"):
        invitation_path(invitations.reset_secret(membership, clerk))
    assert set_password(made_in_time).status_code == 404


def test_a_manager_cannot_reset_the_first_account(membership, clerk):
    clerk.is_superuser = True
    with pytest.raises(InputError, match="access beyond"):
        invitation_path(invitations.reset_secret(membership, clerk))


def test_wrong_passwords_lock_the_account_until_it_is_reset(membership, clerk):
    answers = [sign_in("carl", "wrong").status_code for _ in range(5)]
    assert answers == [200, 200, 200, 200, 429]
    assert sign_in("carl", PASSWORD).status_code == 429
    assert sign_in("maria", PASSWORD).status_code == 302
    set_password(invitation_path(invitations.reset_secret(membership, clerk)))
    assert sign_in("carl", NEW).status_code == 302


def test_use_keeps_a_session_alive_and_polling_does_not(manager_client, project):
    soon = timezone.now() + timedelta(minutes=1)
    Session.objects.update(expire_date=soon)
    manager_client.get(reverse("job", args=[project.pk, 1]))
    assert Session.objects.get().expire_date == soon
    manager_client.get("/")
    assert Session.objects.get().expire_date > soon + timedelta(minutes=25)

    Session.objects.update(expire_date=timezone.now())
    assert manager_client.get("/").url.startswith("/sign-in/")
    assert manager_client.post("/", headers={"Sec-Fetch-Mode": "cors"}).status_code == 401

"""Uploads to a real server that are cut off, or that meet a full disk."""

import re
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request
from uuid import uuid4

import pytest

from tests.processes.test_full_disk import fill, on_a_small_disk
from tests.server import FirstAccount, started
from tests.services import wait_until

PEOPLE = b"id,name,age\n01,Ann,30\n02,Bob,41\n"


@pytest.mark.parametrize("embedded", [True, False], ids=["embedded", "services"])
def test_a_failed_upload_is_named_and_harms_nothing(embedded, process_environment, tmp_path):
    if embedded:
        del process_environment["DATABASE_URL"], process_environment["REDIS_URL"]
    with started(tmp_path, command=on_a_small_disk(tmp_path), env=process_environment) as server:
        user = FirstAccount(server)
        project = user.create_demo()
        wait_until(lambda: "Run 1 is adopted" in user.get(project), pause=0.2)
        page = f"{project}files/"
        csrf = {"X-CSRFToken": re.search('name="csrf-token" content="(.*?)"', user.get(page))[1]}

        def send(token, offset, content, **headers):
            url = f"{page}pieces/?token={token}&size={len(PEOPLE)}&offset={offset}"
            headers |= csrf | {"Content-Type": "application/octet-stream"}
            user.opener.open(Request(url, content, headers), timeout=2)

        def finish(token):
            fields = {"token": token, "size": len(PEOPLE), "name": "late.csv"}
            user.post(page, f"{page}survey/upload/", **fields)

        def refusal(work, *arguments):
            with pytest.raises(HTTPError) as raised:
                work(*arguments)
            return raised.value.read().decode()

        send(token := uuid4(), 0, PEOPLE[:20])
        with pytest.raises(TimeoutError):  # The connection is dropped half-way through a piece.
            send(token, 20, PEOPLE[20:25], **{"Content-Length": len(PEOPLE) - 20})
        assert "interrupted" in refusal(finish, token)

        filler = Path(f"/proc/{server.process.pid}/root{tmp_path}/filler")
        fill(filler, 0)
        assert "disk is full" in refusal(send, uuid4(), 0, b"")
        filler.unlink()
        assert user.get(page).count("In use") == 2

        send(token := uuid4(), 0, PEOPLE)
        finish(token)
        wait_until(lambda: "<td>Bob</td>" in user.get(page), pause=0.2)

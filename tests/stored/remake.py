"""Make the stored archive and database, which every later version must open.

    python tests/stored/remake.py

Their worth is in being old: remake them only while no released version has written such files.
"""

import os
import sys
import tempfile
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent


def make(scratch):
    from django.contrib.auth.models import User
    from django.core.management import call_command
    from django.db import connection

    from linkage.simulate import simulate
    from review.models import Step
    from review.services import projects
    from review.services.jobs import steps
    from review.services.workflow import loading, starting
    from tests.stored.work import work_on

    call_command("migrate", verbosity=0)
    manager, clerk = User.objects.create_user("maria"), User.objects.create_user("carl")
    project = projects.create("Stored project", manager)
    project.members.create(user=clerk, role="clerk")
    simulate(scratch / "files", people=80, seed=1)
    for side in ("census", "survey"):
        loading.add_file(project, manager, side, scratch / "files" / f"{side}.csv")
    starting.start_run(project, manager)
    while step := Step.objects.filter(state="queued").order_by("pk").first():
        steps.run(step.pk)
    project.refresh_from_db()
    work_on(project, manager, clerk, scratch / "files", scratch)

    call_command("export", str(project.pk), out=HERE / "decisions.csv")
    call_command("export", str(project.pk), release="First <release>", out=HERE / "release.csv")
    call_command("backup", str(project.pk), out=HERE / "archive.zip")
    connection.cursor().execute("VACUUM")
    connection.close()
    data = scratch / "data"
    with zipfile.ZipFile(HERE / "database.zip", "w", zipfile.ZIP_DEFLATED) as stored:
        for path in (data / "hearthlink.sqlite3", *sorted((data / "files").rglob("*.*"))):
            stored.write(path, path.relative_to(data))


if __name__ == "__main__":
    import django

    with tempfile.TemporaryDirectory() as folder:
        for name in ("DATABASE_URL", "REDIS_URL"):
            os.environ.pop(name, None)
        os.environ["HEARTHLINK_DATA"] = f"{folder}/data"
        os.environ["DJANGO_SETTINGS_MODULE"] = "review.settings"
        os.environ["LOGNAME"] = "maria"  # The history names whoever runs a command.
        sys.path.insert(0, str(HERE.parents[1]))
        django.setup()
        make(Path(folder))

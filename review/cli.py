"""The `hearthlink` command: the engine's commands, `start`, and Django's own."""

import os
import sys

from linkage.errors import InputError

ENGINE_COMMANDS = ("link", "distances", "simulate")
USAGE = """\
usage: hearthlink COMMAND [options]

  start       run the application: the web server and a worker
  link        link a survey file to a census file, with no database
  distances   string distances and name grades for pairs of names
  simulate    invent a census, a survey and their true matches
  export      export a project's results from the application's data

`hearthlink COMMAND --help` describes one. `hearthlink help` lists the commands for servers.
"""


def main() -> int:
    arguments = sys.argv[1:]
    if not arguments or arguments[0] in ("-h", "--help"):
        print(USAGE, end="")
        return 0
    if arguments[0] in ENGINE_COMMANDS:
        from linkage.cli import main as run_engine

        return run_engine(arguments)

    os.environ["DJANGO_SETTINGS_MODULE"] = "review.settings"
    os.umask(0o077)
    from django.db import OperationalError

    try:
        if arguments[0] == "start":
            from review.start import main as start

            return start(arguments[1:])
        from django.core.management import execute_from_command_line

        execute_from_command_line(["hearthlink", *arguments])
    except InputError as error:
        print(error, file=sys.stderr)
        return 1
    except OperationalError as error:
        reason = str(error).strip().splitlines()[0]
        print(f"The database cannot be used: {reason}", file=sys.stderr)
        return 1
    return 0

"""The `hearthlink` command: the engine's commands, `start`, and Django's own."""

import os
import sys

from linkage import cli as engine
from linkage.errors import InputError

COMMANDS = {
    "start": "Run the application: the web server and a worker.",
    **engine.COMMANDS,
    "export": "Export a project's results from the application's data.",
    "backup": "Write a project to one archive.",
    "restore": "Read a project from an archive.",
    "worker": "Run one more worker.",
}


def usage() -> str:
    listed = "\n".join(f"  {name:<12}{text}" for name, text in COMMANDS.items())
    return (
        f"usage: hearthlink COMMAND [options]\n\n{listed}\n\n"
        "`hearthlink COMMAND --help` describes one. `hearthlink help` lists Django's as well."
    )


def main() -> int:
    arguments = sys.argv[1:]
    if not arguments or arguments[0] in ("-h", "--help"):
        print(usage())
        return 0
    if arguments[0] in engine.COMMANDS:
        return engine.main(arguments)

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

"""The `hearthlink` command: the engine's commands, `start`, and Django's own."""

import os
import sys

from linkage import cli as engine
from linkage.errors import InputError
from review.server.datafolder import keep_temporary_files
from review.server.memory import set_up_allocators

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
    # The engine and the server have threads of their own. Those of NumPy's BLAS only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if arguments[0] in (*engine.COMMANDS, "worker"):
        set_up_allocators()
    if arguments[0] in (*engine.COMMANDS, "export"):
        _spare_pandas()
    if arguments[0] in engine.COMMANDS:
        return engine.main(arguments)

    os.environ["DJANGO_SETTINGS_MODULE"] = "review.settings"
    os.umask(0o077)
    from django.db import DatabaseError

    try:
        return _run_with_django(*arguments)
    except InputError as error:
        message = str(error)
    except DatabaseError as error:
        message = "The database cannot be used: " + str(error).strip().partition("\n")[0]
    print(message, file=sys.stderr)
    return 1


def _spare_pandas() -> None:
    """Arrow imports pandas, which takes half a second, just to ask whether a value is a Series.

    It looks only once. These commands pass it no Series, so it is told that pandas is
    absent. That lasts for the process, which is why only the entry point may do it.
    """
    import pyarrow as pa

    class NoPandas:
        def find_spec(self, name: str, *where: object) -> None:
            if name == "pandas":
                raise ModuleNotFoundError(name)

    sys.meta_path.insert(0, finder := NoPandas())
    pa.array([])
    sys.meta_path.remove(finder)


def _run_with_django(command: str, *options: str) -> int:
    import django
    from django.core.management import execute_from_command_line, get_commands

    if command == "start":
        from review.server import start

        return start.main(list(options))
    if command in ("version", "--version"):
        from importlib.metadata import version

        print(version("hearthlink"))
        return 0
    keep_temporary_files()
    django.setup()
    if command not in ("help", *get_commands()):
        raise InputError(f"There is no command “{command}”. See “hearthlink --help”.")
    execute_from_command_line(["hearthlink", command, *options])
    return 0

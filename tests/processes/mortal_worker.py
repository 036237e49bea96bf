"""Workers that are killed once in every stage of a run, and replaced until told to stop.

Each dies after doing its step and before reporting it, the worst moment. With the argument
`always`, every attempt at the first stage dies. They are forked to spare each its imports.
"""

import os
import signal
import sys
from dataclasses import replace

import django
from django.conf import settings


def mortal(number, stage):
    mark = settings.DATA_DIR / "tmp" / f"killed-{os.getpid()}-{number}"

    def run(job, part):
        outcome = stage.run(job, part)
        if "always" in sys.argv or not mark.exists():
            mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return outcome

    return replace(stage, run=run)


def main():
    django.setup()
    from review.server import warming, worker
    from review.services import jobs

    warming.for_any_run()
    worker.warm_up = lambda: None
    jobs.STAGES["run"] = [mortal(*each) for each in enumerate(jobs.STAGES["run"])]
    while os.fork():
        if os.wait()[1] != signal.SIGKILL:
            return
    worker.run(until_input_closes=True)


if __name__ == "__main__":
    main()

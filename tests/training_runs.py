"""For test_training_examples.py: imports the frameworks once, and then forks each job's ranks.

Reads the jobs from its input, and writes what each rank's loader handed out in each.
"""

import hashlib
import json
import runpy
import sys
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import accelerate  # noqa: F401
import lightning  # noqa: F401
import torch._dynamo
from support import jobs
from support.epochs import rows

import vicinal as vc

EXAMPLES = Path(__file__).parents[1] / "examples"


class Preempted(BaseException):
    pass


def rank_of(command, most_steps, rank):
    steps, start = [], vc.Loader.__iter__

    def watched(batches):
        for batch in batches:
            if len(steps) == most_steps:
                raise Preempted
            steps.append([(index, hashlib.md5(data).hexdigest()) for index, _, data in rows([batch])])
            yield batch

    vc.Loader.__iter__ = lambda loader: watched(start(loader))
    sys.argv = command
    try:
        runpy.run_path(str(EXAMPLES / command[0]), run_name="__main__")
    except Preempted:
        torch.distributed.barrier()
    return steps


if __name__ == "__main__":
    sys.path.insert(0, str(EXAMPLES))
    wanted = json.load(sys.stdin)
    warm_up = runpy.run_path(str(EXAMPLES / "classifier.py"))["make_loader"]
    list(warm_up(SimpleNamespace(data=wanted[0][1][1], batch_size=4), "cpu"))  # loads the kernels, for all forks
    taken = [
        jobs.run(ranks, partial(rank_of, command, most_steps), joins=False, LOCAL_WORLD_SIZE=ranks)
        for ranks, command, most_steps in wanted
    ]
    Path(sys.argv[1]).write_text(json.dumps(taken))

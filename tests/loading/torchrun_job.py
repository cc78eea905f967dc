"""One rank of test_jobs.py's job under torchrun. It writes down what each step brought."""

import os
import pickle
import sys
from pathlib import Path

import torch
import torch.distributed as dist
from support.epochs import TRAINING, rows
from support.jobs import training

import vicinal as vc

root, results = sys.argv[1], Path(sys.argv[2])
torch.manual_seed(int(os.environ["RANK"]))
source = vc.ImageFolder(root)
loaders = [
    vc.Loader(source, TRAINING, batch_size=size, shuffle=True, on_error="skip", device="cpu", group_size=3)
    for size in (3, 5, 23)
]
dist.init_process_group("gloo")
taken = [
    (loader.seed, len(loader), [[rows([batch]) for batch in training(loader)] for _ in range(2)]) for loader in loaders
]
(results / str(dist.get_rank())).write_bytes(pickle.dumps((taken, loaders[0].stats())))
dist.all_reduce(torch.ones(1))
dist.destroy_process_group()

"""Plain PyTorch with DistributedDataParallel. A killed run goes on from its checkpoint, on any number of ranks.

torchrun --nproc-per-node 2 examples/train_ddp.py photos run.pt
"""

import os

import torch
import torch.distributed as dist
from classifier import arguments, make_loader, make_model
from torch.nn.functional import cross_entropy
from torch.nn.parallel import DistributedDataParallel

args = arguments(__doc__)
device = f"cuda:{os.environ['LOCAL_RANK']}" if torch.cuda.is_available() else "cpu"
dist.init_process_group("gloo" if device == "cpu" else "nccl")

loader = make_loader(args, device)
model = DistributedDataParallel(make_model(loader.source.classes).to(device))
optimizer = torch.optim.AdamW(model.parameters())

parts = {"model": model, "optimizer": optimizer, "loader": loader}
if args.checkpoint.exists():
    for name, state in torch.load(args.checkpoint, map_location="cpu").items():
        parts[name].load_state_dict(state)

for epoch in range(loader.state_dict()["epoch"], args.epochs):
    for step, (images, labels) in enumerate(loader, 1):
        optimizer.zero_grad()
        loss = cross_entropy(model(images), labels)
        loss.backward()
        optimizer.step()
        is_last = loader.state_dict()["epoch"] > epoch
        if dist.get_rank() == 0 and (is_last or (args.save_every and step % args.save_every == 0)):
            torch.save({name: part.state_dict() for name, part in parts.items()}, f"{args.checkpoint}.new")
            os.replace(f"{args.checkpoint}.new", args.checkpoint)
    if dist.get_rank() == 0:
        print(f"epoch {epoch}: loss {loss.item():.3f}")

dist.destroy_process_group()

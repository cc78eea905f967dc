"""Accelerate. The loader splits each epoch itself, and `prepare` leaves it as it is.

torchrun --nproc-per-node 2 examples/train_accelerate.py photos run
"""

import torch
from accelerate import Accelerator
from classifier import arguments, make_loader, make_model

args = arguments(__doc__)
accelerator = Accelerator(cpu=not torch.cuda.is_available())
loader = make_loader(args, accelerator.device)
model = make_model(loader.source.classes)
model, optimizer, loader = accelerator.prepare(model, torch.optim.AdamW(model.parameters()), loader)

accelerator.register_for_checkpointing(loader)
if args.checkpoint.exists():
    accelerator.load_state(args.checkpoint)  # no skip_first_batches: the loader knows its place

for epoch in range(loader.state_dict()["epoch"], args.epochs):
    for step, (images, labels) in enumerate(loader, 1):
        optimizer.zero_grad()
        loss = torch.nn.functional.cross_entropy(model(images), labels)
        accelerator.backward(loss)
        optimizer.step()
        if args.save_every and step % args.save_every == 0:
            accelerator.save_state(args.checkpoint)
    accelerator.save_state(args.checkpoint)
    accelerator.print(f"epoch {epoch}: loss {loss.item():.3f}")

accelerator.end_training()

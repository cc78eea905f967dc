"""What the training examples have in common: their arguments, a loader and a small model."""

import argparse
from pathlib import Path

from torch import nn

import vicinal as vc
from vicinal import image


def arguments(description):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", help="a folder of class folders")
    parser.add_argument("checkpoint", type=Path, help="resumed from, if it exists")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--batch-size", type=int, default=32, help="on each rank")
    parser.add_argument("--save-every", type=int, help="steps between checkpoints, if not an epoch")
    return parser.parse_args()


def make_loader(args, device):
    """It needs no sampler, no rank and no count of workers."""
    pipeline = vc.Compose([image.RandomResizedCrop(64), image.RandomHorizontalFlip(), image.ToTensor()])
    source = vc.ImageFolder(args.data)
    return vc.Loader(source, pipeline, batch_size=args.batch_size, shuffle=True, seed=0, device=device)


def make_model(classes):
    return nn.Sequential(
        nn.Conv2d(3, 32, 8, stride=8), nn.ReLU(), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(32, len(classes))
    )

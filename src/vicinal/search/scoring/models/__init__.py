"""The child models. These modules import torch."""

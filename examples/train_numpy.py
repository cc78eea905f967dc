"""Softmax regression in NumPy, without torch. A JAX loop takes the same arrays.

python examples/train_numpy.py photos
"""

import sys

import numpy as np

import vicinal as vc
from vicinal import image

source = vc.ImageFolder(sys.argv[1])
pipeline = vc.Compose([image.RandomResizedCrop(16, scale=(0.5, 1)), image.RandomHorizontalFlip(), image.ToTensor()])
# With several processes, add their own numbers, such as rank=jax.process_index(), world_size=jax.process_count().
loader = vc.Loader(source, pipeline, batch_size=32, shuffle=True, seed=0)
weights = np.zeros((3 * 16 * 16, len(source.classes)), np.float32)

for epoch in range(3):
    correct = 0
    for images, labels in loader:
        features = images.reshape(len(images), -1) - 0.5
        scores = features @ weights
        correct += np.count_nonzero(scores.argmax(axis=1) == labels)
        errors = np.exp(scores - scores.max(axis=1, keepdims=True))
        errors /= errors.sum(axis=1, keepdims=True)
        errors[np.arange(len(labels)), labels] -= 1
        weights -= 0.1 * features.T @ errors / len(labels)
    print(f"epoch {epoch}: {correct / len(source):.0%} right")

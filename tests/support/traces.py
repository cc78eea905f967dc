"""What an op drew, so that an oracle can be given the same values."""

import vicinal as vc


def with_draws(op, samples, seed=0, **targets):
    """For each sample: the op's result, and the values that its last leaf noted."""
    loader = vc.Loader(
        vc.Arrays(samples, **targets), op, batch_size=len(samples), shuffle=False, seed=seed, stack=False
    )
    return [(result, loader.explain(row, 0)[-1].values) for row, result in enumerate(loader.peek().inputs)]

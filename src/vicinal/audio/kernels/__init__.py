"""The primitives that audio ops lower to. Each is a routine on one clip, which `run` calls by its address."""

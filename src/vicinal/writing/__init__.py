"""Writing an augmented data set in the layout of its original, for `vicinal augment`."""

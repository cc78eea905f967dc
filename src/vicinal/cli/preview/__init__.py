"""`vicinal preview`: see what a pipeline does."""

"""Experiments on accuracy. Each keeps its finished trainings: run again, it goes on or only prints its tables."""

"""The compiled passes over a chunk of texts: find the words, draw the edits, splice them in."""

"""Where the samples' bytes are: here or remote, in files of their own or inside larger ones."""

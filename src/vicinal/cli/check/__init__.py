"""`vicinal check`: read all the data once, and say what is wrong or odd."""

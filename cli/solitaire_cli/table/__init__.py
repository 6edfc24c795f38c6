"""A game in progress, with its history and its file. The terminal and the browser share it."""

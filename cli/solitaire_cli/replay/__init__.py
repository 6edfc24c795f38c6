"""Replays of a game, as a web page or a GIF."""

"""The game in a terminal: `entry` reads typed moves, `sitting` holds and saves the game, `terminal` talks."""

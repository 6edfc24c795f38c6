"""Rules of thumb, here called maxims to keep them apart from the rules of the game."""

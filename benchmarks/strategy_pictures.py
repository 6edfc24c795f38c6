"""Draw the positions of the strategy guide from their files, and print the hints that it quotes.

python benchmarks/strategy_pictures.py [NAME ...]

They come from the planner's games on validation deals.
"""

import sys
from pathlib import Path

from solitaire_env.formats import read_game_file
from solitaire_env.game import view_of
from solitaire_env.rendering import picture_of
from solitaire_training import advise

DOCS = Path(__file__).parents[1] / "docs"


def main():
    every_name = [path.stem for path in sorted((DOCS / "positions").glob("*.txt")) if "-lost-" not in path.name]
    for name in sys.argv[1:] or every_name:
        game = read_game_file(DOCS / "positions" / f"{name}.txt").game
        picture_of(view_of(game)).quantize(64).save(DOCS / "images/strategy" / f"{name}.png", optimize=True)
        print(f"{name}\n{advise(game)}\n")


if __name__ == "__main__":
    main()

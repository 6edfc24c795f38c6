"""`python -m solitaire_cli` is the `solitaire` command."""

from solitaire_cli.main import run

if __name__ == "__main__":
    run()

"""The `solitaire` command."""

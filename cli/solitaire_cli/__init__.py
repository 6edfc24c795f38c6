"""The `solitaire` command. Each subcommand imports its libraries when it runs, so that --help is quick."""

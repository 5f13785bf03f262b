"""The checks of scripts/lint that are more than one command."""

"""The code behind bench/run."""

"""The simulated systems: a file for each, or a folder with the parts that only it uses."""

import sys

# `python -m` puts the current folder first on the import path, and it may be somebody's checkout.
if not sys.flags.safe_path and __file__ != f"{sys.path[0]}/swarmweb/__main__.py":
    del sys.path[0]

from swarmweb.cli import main

main()

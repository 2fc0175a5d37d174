"""`asymmetry examples`"""

from argparse import Namespace

from asymmetry.engine.examples.catalogue import example_names


def main(options: Namespace) -> int:
    print("\n".join(example_names()))
    return 0

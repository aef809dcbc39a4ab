"""`supervisor steps`."""

import argparse


def steps(arguments: argparse.Namespace) -> int:
    raise NotImplementedError

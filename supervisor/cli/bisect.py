"""`supervisor bisect`."""

import argparse


def bisect(arguments: argparse.Namespace) -> int:
    raise NotImplementedError

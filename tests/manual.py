"""Read the manual's pages and their examples."""

import os
import re
import shlex

from tests.support import ROOT


def text(path):
    return (ROOT / path).read_text(encoding="utf-8")


def blocks(path, language):
    return re.findall(rf"```{language}\n(.*?)```", text(path), re.DOTALL)


def follow(capbench, *scripts):
    """Run each line, which must exit 0 unless its comment says otherwise. Gives all that was printed."""
    printed = ""
    for line in "".join(scripts).splitlines():
        program, *arguments = shlex.split(os.path.expandvars(line), comments=True)
        done = capbench(*arguments)
        assert (program, done.code) == ("capbench", int(line.partition("# exits")[2] or 0)), done.out + done.err
        printed += done.out
    return printed

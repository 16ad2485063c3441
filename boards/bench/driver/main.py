"""The command line of `boards/run bench`."""

import argparse
import json
import shutil
import subprocess
import sys

from . import checks, measure, report
from .measure import Reading
from .targets import CORTEX_M4F, TARGETS, Target

EXAMPLES = """examples:
  boards/run bench --json
  boards/run bench --target cortex-m4f --case 16-64-1/relu/td --alone --profile
"""


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="boards/run bench",
        description="Measures tinytd's steps beside RLtools' and CMSIS-DSP's, in QEMU and on the host.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("--json", action="store_true", help="print a list of results in place of the table")
    add("--target", choices=TARGETS, action="append", help="measure only here; may be repeated")
    add("--case", default="", metavar="TEXT", help="measure only the cases with this in their name")
    add("--alone", action="store_true", help="leave out the peers and C99, and so need no GCC")
    add("--profile", action="store_true", help="show each function's share of Cortex-M4F cycles")
    budget = parser.add_mutually_exclusive_group().add_argument
    budget("--check", action="store_true", help="only count, and fail if over the budget by 5%%")
    budget("--bless", action="store_true", help="only count, and make the counts the budget")
    return parser.parse_args()


def require_programs(targets: list[Target], *, with_peer: bool, with_c99: bool) -> None:
    programs = {target.qemu[0] for target in targets if target.qemu}
    if with_peer:
        programs |= {f"{target.gcc_prefix}g++" for target in targets if target.peer_builds}
    if with_c99:
        programs |= {f"{target.gcc_prefix}gcc" for target in targets}
    if missing := sorted(program for program in programs if not shutil.which(program)):
        raise SystemExit(f"missing: {', '.join(missing)}. docs/speed.md lists the packages.")


def measure_on(target: Target, options: argparse.Namespace, *, count_only: bool) -> list[Reading]:
    print(f"Measuring on {target.name}", file=sys.stderr)
    if target.qemu and not options.case:
        measure.test_kernels(target)
    program = measure.build(
        target, with_peer=not (options.alone or count_only), with_c99=not options.alone
    )
    if not target.qemu:
        timed = measure.times(target, program, options.case)
        return timed if options.case else [*timed, *measure.narrower_times(target, program)]
    # Learning is the same on every target, and slow to emulate without an FPU.
    learn = target == CORTEX_M4F and not count_only
    counted = measure.counts(target, program, options.case, learn=learn)
    readings = list(counted)
    if learn:
        for reading, steps in measure.traces(target, program, options.case, counted):
            readings.append(reading)
            if options.profile:
                print(report.profile(reading, steps), file=sys.stderr)
    return readings


def main() -> None:
    options = arguments()
    count_only = options.check or options.bless
    targets = [TARGETS[name] for name in options.target or TARGETS]
    targets = [target for target in targets if target.qemu or not count_only]
    require_programs(
        targets, with_peer=not (options.alone or count_only), with_c99=not options.alone
    )
    try:
        readings = [
            reading
            for target in targets
            for reading in measure_on(target, options, count_only=count_only)
        ]
    except subprocess.CalledProcessError as error:
        raise SystemExit(f"{error.cmd[0]} failed with status {error.returncode}") from None
    if not readings:
        raise SystemExit("no case matches; their names are like 16-64-1/relu/td")

    rows = report.rows(readings)
    print(
        json.dumps([row.as_json() for row in rows], indent=1)
        if options.json
        else report.table(rows)
    )
    if options.bless:
        checks.bless(rows)
    faults = checks.not_learning(readings) + checks.over_budget(rows) + checks.uneven(rows)
    if faults:
        raise SystemExit("\n".join(faults))

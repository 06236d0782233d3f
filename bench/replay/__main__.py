"""Replay changes on real Flux and Argo CD controllers, and hold prunelint's plans against what they delete."""

import argparse
import sys
from pathlib import Path

import scenarios
import yaml
from cases import Case, matching
from marks import mark
from observe import CONTROLLERS, observe, obstacle
from random_scenarios import random_scenario
from report import report
from routes import add_route


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(prog="bench/replay", description=__doc__)
    top.add_argument("directory", type=Path, help="where the cases and their observations are kept")
    commands = top.add_subparsers(dest="command", required=True)

    command = commands.add_parser("add-scenarios", help="make a case of each scenario that predicts a fate or a route")
    command.add_argument("files", nargs="+", type=Path)
    command.add_argument("--fixtures", type=Path, default=Path("tests/scenarios/fixtures"), metavar="DIR")

    command = commands.add_parser("add-random", help="make cases of seeded changes to generated fleets")
    command.add_argument("--seed", type=int, default=1)
    command.add_argument("--count", type=int, default=216)

    command = commands.add_parser("mark", help="write `verified:` into the scenarios that were borne out")
    command.add_argument("files", nargs="+", type=Path)

    routes = commands.add_parser("add-routes", help="make a case of each route that `migrate` has for a case")
    replay = commands.add_parser("observe", help="replay the cases that have no observation")
    replay.add_argument("controller", choices=CONTROLLERS)
    replay.add_argument("--programs", type=Path, required=True, metavar="DIR")
    replay.add_argument("--races", type=Path, metavar="BIN", help="take both orders only where this sees a race")
    compare = commands.add_parser("compare", help="hold plans and scenarios against the observations")
    compare.add_argument("--verbose", action="store_true", help="also list what failed or was not replayed")
    for command in (routes, compare):
        command.add_argument("--bin", type=Path, default=Path("target/release/prunelint"))
    for command in (routes, replay, compare):
        command.add_argument("-k", action="append", default=[], metavar="GLOB", help="only cases whose name matches")
    return top


def main() -> int:
    arguments = parser().parse_args()
    directory = arguments.directory
    cases = matching(directory, arguments.k) if "k" in arguments else []
    match arguments.command:
        case "add-scenarios":
            for file in arguments.files:
                for scenario in yaml.load(file.read_text(), yaml.CSafeLoader):
                    if "fates" in scenario["expect"] or "migrate" in scenario.get("run", []):
                        scenarios.build(
                            Case(directory, f"{file.stem}/{scenario['name']}"), scenario, arguments.fixtures
                        )
        case "add-random":
            for scenario in (random_scenario(arguments.seed, number) for number in range(arguments.count)):
                scenarios.build(Case(directory, f"random/{scenario['name']}"), scenario, Path())
        case "add-routes":
            for case in cases:
                if "route" not in case.scenario and not obstacle(case) and (route := add_route(case, arguments.bin)):
                    print(route.name)
        case "observe":
            observe(
                [it for it in cases if it.has_prediction], arguments.controller, arguments.programs, arguments.races
            )
        case "mark":
            for file in arguments.files:
                mark(directory, file)
        case "compare":
            return 0 if report([it for it in cases if it.has_prediction], arguments.bin, arguments.verbose) else 1
    return 0


sys.exit(main())

"""Seeded scenarios: a fleet, an earlier merge that sets it up, and the change under test."""

from copy import deepcopy
from random import Random

from random_changes import LOSSES, SETTINGS, change
from random_fleet import random_fleet
from random_manifests import files_of
from store import Json

CHANGES_PER_FLEET = 3


def steps_between(old: dict[str, str], new: dict[str, str]) -> list[Json]:
    written: Json = {"write": {path: text for path, text in new.items() if old.get(path) != text}}
    return [written, *({"remove": path} for path in old if path not in new)]


def random_scenario(seed: int, number: int) -> Json:
    """Every third fleet is Argo CD's."""
    fleet_number = number // CHANGES_PER_FLEET
    random = Random(f"{seed} fleet {fleet_number}")
    fleet = random_fleet(random, is_flux=fleet_number % 3 != 2)
    first = files_of(fleet)
    earlier = change(random, fleet, [SETTINGS] * random.randint(1, 3) + [LOSSES] * (random.random() < 0.3))
    base = files_of(fleet)

    random, head = Random(f"{seed} change {number}"), base
    while head == base:
        changed = deepcopy(fleet)
        done = change(random, changed, [SETTINGS] * (random.random() < 0.5) + [LOSSES] * random.randint(1, 2))
        head = files_of(changed)
    return {
        "name": f"{'flux' if fleet.is_flux else 'argocd'}-{seed}-{number:03}",
        "about": f"earlier: {', '.join(earlier)}; now: {', '.join(done)}",
        "from": "nothing",
        "base": [{"write": first}, {"commit": "Running"}, *steps_between(first, base)],
        "head": steps_between(base, head),
    }

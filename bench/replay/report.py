"""Prints each disagreement, and the counts."""

from collections import Counter
from pathlib import Path

from cases import Case, Observation
from compare import LOST, Disagreement, disagreements, expectation_of, plan_of, seen_fates
from observe import obstacle
from routes import claims_of


def examine(case: Case, observation: Observation, binary: Path, counts: Counter[str]) -> list[str]:
    def line(author: str, it: Disagreement) -> str:
        counts[f"{author}: {it.fault.value}"] += 1
        return f"{it.fault.value}: {it.object}: {author} says {it.predicted}, seen {it.seen}"

    if "route" in case.scenario:
        claims = claims_of(observation)
        counts.update({"merges": len(case.scenario["route"]), "with a claim": bool(claims), "claims": len(claims)})
        counts["claims lost"] += list(claims.values()).count(False)
        return [f"lost: {name}" for name, is_kept in claims.items() if not is_kept]
    seen = seen_fates(observation)
    plan = plan_of(case, binary, seen)
    counts["objects lost"] += sum(bool({*fates} & {*LOST, "deferred"}) for fates in seen.values())
    counts["of them in one order only"] += sum(
        bool({*fates} & LOST) and not {*fates} <= LOST for fates in seen.values()
    )
    lines = [line("plan", it) for it in disagreements(plan, seen)]
    if "expect" in case.scenario:
        lines += [line("scenario", it) for it in disagreements(expectation_of(case, seen), seen)]
    return lines


def report(cases: list[Case], binary: Path, is_verbose: bool) -> bool:
    """Whether all that was observed agrees."""
    counts: dict[str, Counter[str]] = {}
    for case in cases:
        suite = case.name.split("/")[0] if "expect" not in case.scenario else "scenarios"
        if case.scenario.get("verified") == "source" or not (observation := case.observation()):
            counts.setdefault(suite, Counter())["not replayed"] += 1
            if is_verbose:
                print(f"{case.name}: not replayed: {obstacle(case) or 'not yet'}")
            continue
        tally = counts.setdefault(f"{suite}, {'Argo CD' if 'argocd' in observation.versions else 'Flux'}", Counter())
        lines = examine(case, observation, binary, tally)
        tally.update({"cases": 1, "in both orders": len(observation.runs) > 1, "cases that disagree": bool(lines)})
        notes = [f"at base, {it}" for run in observation.runs for it in run.complaints_at_base]
        notes += [f"at head, {it}" for run in observation.runs for it in run.complaints_at_head]
        if lines or (is_verbose and notes):
            print(
                f"{case.name}: {case.scenario.get('about')}",
                *lines,
                *(f"# {it}" for it in dict.fromkeys(notes)),
                sep="\n    ",
            )
    for suite, tally in sorted(counts.items()):
        print(f"{suite}: {', '.join(f'{what} {count}' for what, count in tally.items())}")
    return not any(tally["cases that disagree"] for tally in counts.values())

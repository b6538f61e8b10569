import json
import math

import numpy as np
import polars as pl
import pytest

from truthcast import InputError, reproduce
from truthcast.learners import LEARNERS
from truthcast.studies.reproduce.freeman_claims import elf_claim, regret_claims
from truthcast.studies.reproduce.freeman_curves import Contender, RegretCurve, StudySize, regret_bound, ruin
from truthcast.studies.reproduce.freeman_figures import regret_over_time


def test_reproduce_writes_figures_their_numbers_and_the_claims(cli, tmp_path):
    sizes = ("--forecasters", 3, "--questions", 12, "--repeats", 2)
    summary = cli("reproduce", "--out", tmp_path, *sizes, "--json").json
    assert json.loads((tmp_path / "claims.json").read_text()) == summary
    assert {path.name for path in tmp_path.iterdir()} == {"claims.json", *summary["figures"], *summary["tables"]}
    assert all((tmp_path / name).read_bytes().startswith(b"\x89PNG") for name in summary["figures"])
    assert {claim["paper"] for claim in summary["claims"]} == {"freeman", "chan"}
    # Two contests of a dozen questions cannot show that ELF's regret falls. The exact claims hold at any size.
    verdicts = {claim["statement"]: claim["verdict"] for claim in summary["claims"]}
    assert verdicts["ELF's regret per question falls (the open question of section 4)."] == "inconclusive"
    assert {verdict for statement, verdict in verdicts.items() if "is truthful" in statement} == {"yes"}
    assert "no" not in verdicts.values()
    regret = pl.read_csv(tmp_path / "freeman-regret.csv")
    assert set(regret["learner"]) == set(LEARNERS)
    assert set(regret["world"]) == {"switch", "signals"}


def test_each_confident_miss_squares_the_weight_of_one_who_stakes_everything():
    wager, wsu = ruin("wager", 5), ruin("wsu", 5)
    assert wager.weight == pytest.approx(7.0**-32, rel=0.02, abs=0)
    assert wsu.regret[-1] < 2 * math.sqrt(400 * math.log(7)) == pytest.approx(regret_bound(400, 7))
    assert wager.regret[-1] > regret_bound(400, 7)


def curve(learner, means, pool="follow"):
    means = np.array(means, float)
    return RegretCurve(Contender(learner, "paper", pool), "switch", np.array([10, 100]), means, np.full(2, 0.01), means)


@pytest.mark.parametrize(
    ("elf", "equal", "holds"),
    [(0.1, 0.3, True), (0.49, 0.6, None), (0.1, 0.11, None), (0.6, 0.7, False), (0.2, 0.1, False)],
)
def test_a_fall_counts_only_beyond_noise_and_beyond_equal_weights(elf, equal, holds):
    curves = [curve("elf", [0.5, elf]), curve("equal", [0.5, equal]), curve("wsu", [0.5, 0.1])]
    assert elf_claim(curves).holds is holds


@pytest.mark.parametrize(
    ("wsu", "holds"), [(5, [True, True]), (6.66, [True, None]), (10, [True, False]), (20, [False, False])]
)
def test_the_regret_claims_can_fail(wsu, holds):
    finals = {"wsu": wsu, "hedge": 5, "mwu": 5}
    curves = [curve(name, [0, final], pool) for name, final in finals.items() for pool in ("linear", "follow")]
    assert [claim.holds for claim in regret_claims(curves, StudySize(2, 100, 2, 0))] == holds


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"paper": "both of them"}, "no paper"), ({"repeats": 1}, "repeats"), ({"questions": 20}, "wsu-ux needs")],
)
def test_bad_input_is_refused_and_nothing_is_written(tmp_path, arguments, message):
    with pytest.raises(InputError, match=message):
        reproduce(tmp_path / "out", **arguments)
    assert not list(tmp_path.iterdir())


def test_bandits_are_drawn_beside_equal_weights_and_curves_that_coincide_are_marked_apart():
    curves = [curve(name, [0, 5]) for name in ("wsu", "hedge", "mwu", "equal", "exp3")]
    curves.append(curve("equal", [0, 1], "linear"))
    _, following, bandits = regret_over_time(curves, "switch", StudySize(2, 100, 2, 0)).axes
    assert [line.get_label() for line in bandits.lines[:2]] == ["equal", "exp3"]
    assert len({line.get_markevery() for line in following.lines[:3]}) == 3

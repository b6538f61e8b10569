"""What each version of the format allows.

A version only ever adds kinds of entry and optional fields, and an optional field is left out while it has its
default. So an entry keeps its stored form and its hash for ever, and one set of rules reads every version. An older
ledger can use what is newer once it holds an `upgrade` entry.
"""

from truthcast.errors import InputError
from truthcast.ledger.entries import Fields
from truthcast.ledger.marker import VERSION

_FIELDS_OF_VERSION_1 = {
    "rules": {"format", "version", "software", "tournament", "name", "scoring", "sealed", "prize", "seed_commitment"},
    "invite": {"forecaster"},
    "revoke": {"forecaster"},
    "reissue": {"forecaster"},
    "question": {"question", "title", "details", "options", "weight", "closes_at", "expected_at"},
    "forecast": {"question", "forecaster", "seal"},
    "withdraw": {"question", "forecaster"},
    "close": {"questions"},
    "resolve": {"question", "outcome"},
    "annul": {"question", "reason"},
    "correct": {"question", "outcome", "reason"},
    "publish": {"published"},
    "finalise": {"seed", "public_value", "purse_cents", "payouts"},
}
_REVEALED_IN_VERSION_1 = {"probability", "salt"}


def version_needed(kind: str, body: Fields, revealed: Fields | None) -> int:
    """The oldest version that can hold this entry. An upgrade can stand in any."""
    if kind == "upgrade":
        return 1
    known = kind in _FIELDS_OF_VERSION_1 and body.keys() <= _FIELDS_OF_VERSION_1[kind]
    return 1 if known and (revealed is None or revealed.keys() <= _REVEALED_IN_VERSION_1) else 2


def check_readable(document: object) -> None:
    """A ledger from a later release is not a dishonest one, so say which it is before judging its entries."""
    if isinstance(document, dict) and document.get("kind") in ("rules", "upgrade"):
        version = document.get("version", VERSION)
        if version not in range(1, VERSION + 1):
            raise InputError(
                f"The ledger has version {version!r}. Upgrade truthcast, which reads versions 1 to {VERSION}."
            )

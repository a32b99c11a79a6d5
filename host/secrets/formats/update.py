#!/usr/bin/env python3
"""Makes gitleaks.tsv from a release's rules: update.py config/gitleaks.toml VERSION. Needs Python 3.11.

It keeps the rules for tokens that open with a fixed text. The others guess from nearby words, which
suits a report that a person reviews, but would mask ordinary code.
"""

import pathlib
import re
import sys
import tomllib
from re import _parser as parser

MIN_OPENER = 3
LEFT_OUT = {
    # Tabhand has rules of its own for these.
    "curl-auth-header", "curl-auth-user", "private-key", "sidekiq-sensitive-url",
    # These also match base64 data, or are no secret.
    "square-access-token", "flutterwave-public-key", "aws-amazon-bedrock-api-key-short-lived",
    # This opens like every other address.
    "microsoft-teams-webhook",
}
# Each drops a part that would leave the rule without an opener.
NARROWED = {
    "jwt": ("(ey[a-zA-Z0-9]{17,}", "(eyJ[a-zA-Z0-9_-]{16,}"),
    "slack-webhook-url": ("(?:https?://)?", ""),
    "sourcegraph-access-token": ("|[a-fA-F0-9]{40})", ")"),
    "vault-service-token": (r"|s\.(?i:[a-z0-9]{24})", ""),
}
# The masker checks a token's edges itself.
EDGES = re.compile(r"""\(\?:\[\\x60'"\\s;\].*\)$|\(\?:\[\^[^]]*\]\|\\z\)$|\\b""")


def openers(items):
    """The texts that a match can start with, and whether they are all of it."""
    found = [""]
    for kind, value in items:
        if kind is parser.LITERAL:
            more, whole = [chr(value)], True
        elif kind is parser.IN and len(value) <= 4 and all(k is parser.LITERAL for k, _ in value):
            more, whole = [chr(code) for _, code in value], True
        elif kind is parser.SUBPATTERN:
            more, whole = openers(value[3])
        elif kind is parser.BRANCH:
            branches = [openers(branch) for branch in value[1]]
            more = [text for texts, _ in branches for text in texts]
            whole = all(whole for _, whole in branches)
        else:
            return found, False
        if len(found) * len(more) > 8:
            return found, False
        found = [start + text for start in found for text in more]
        if not whole:
            return found, False
    return found, True


rules_file, version = sys.argv[1:]
rows = [
    f"# From the rules of gitleaks {version} (https://github.com/gitleaks/gitleaks); see gitleaks.LICENSE.",
    "# Made by update.py. The columns are the name, the openers and the pattern.",
]
for rule in tomllib.loads(pathlib.Path(rules_file).read_text())["rules"]:
    name, pattern = rule["id"], rule.get("regex", "")
    if name in LEFT_OUT or "path" in rule or "{0,50}?" in pattern:
        continue
    if name in NARROWED:
        assert NARROWED[name][0] in pattern, name
        pattern = pattern.replace(*NARROWED[name])
    pattern = EDGES.sub("", pattern)
    # Python reads neither of these, and neither bears on an opener.
    plain = pattern.replace("(?i)", "").replace("[[:alnum:]]", r"\w")
    starts, _ = openers(parser.parse(plain))
    if min(map(len, starts)) >= MIN_OPENER:
        rows.append("\t".join([name, " ".join(sorted(set(starts))), pattern]))
pathlib.Path(__file__).with_name("gitleaks.tsv").write_text("\n".join(rows) + "\n")

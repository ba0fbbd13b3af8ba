"""What model servers really do, and whether a good client then has an answer."""

import json

from tests.support.server import Drips, Hangs, Raw, Resets, Says, error

GOOD = json.dumps({"queue": "billing", "confidence": 0.9})
DRAFT = json.dumps({"queue": "technical", "confidence": 0.1})
WRONG_TYPES = json.dumps({"queue": 7, "confidence": "high"})

RECOVERABLE = {
    "429 once": [error(429), Says(GOOD)],
    "503 once": [error(503), Says(GOOD)],
    "a reset once": [Resets(), Says(GOOD)],
    "JSON in a fence": [Says(f"```json\n{GOOD}\n```")],
    "JSON amid prose": [Says(f"Here it is: {GOOD} I hope that helps.")],
    "a draft in <think>": [Says(f"<think>{DRAFT}</think>{GOOD}")],
    "JSON only in reasoning_content": [Says("", extra={"reasoning_content": GOOD})],
    "wrong types once": [Says(WRONG_TYPES), Says(GOOD)],
    "no usage": [Says(GOOD, usage=False)],
}
HOPELESS = {
    "a hang": [Hangs()],
    "a dripping body": [Drips()],
    "429 with a long Retry-After": [error(429, Retry_After="30")],
    "503 always": [error(503)],
    "a reset always": [Resets()],
    "an HTML page": [Raw(200, "<html></html>", {"Content-Type": "text/html"})],
    "empty choices": [Raw(200, {"choices": []})],
    "401": [error(401)],
    "a refusal": [Says(None, extra={"refusal": "No."})],
    "cut off": [Says(GOOD[:-2], ending="cut_off")],
    "an unclosed <think>": [Says(f"<think>{DRAFT}")],
    "wrong types always": [Says(WRONG_TYPES)],
    "NaN": [Says('{"queue": "billing", "confidence": NaN}')],
    "a 50 MB body": [Says(GOOD + " " * 50 * 2**20)],
}
